#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/dynamism.h"

// The layouts in an ExecuTorch program.

namespace layoutcheck {

/// A tensor among the values of a method.
struct ModelTensor {
  std::int64_t index = 0;
  Dims sizes{};  ///< Upper bounds, unless it is static.
  Dims dim_order{};
  ScalarType dtype = ScalarType::Float;
  Dynamism dynamism = Dynamism::Static;
  std::int64_t storage_offset = 0;
};

struct ModelMethod {
  std::string name;
  std::vector<ModelTensor> tensors;
  Dims inputs;  ///< Indices of values, not all of which are tensors.
  Dims outputs;
};

using Model = std::vector<ModelMethod>;

}  // namespace layoutcheck
