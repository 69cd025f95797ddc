#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/program.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// The values that a method reads from the wrong place, since it takes the input's bytes in its
/// own dim order.
struct Misplacement {
  std::optional<std::int64_t> count;  ///< Not known if there are too many to count quickly.
  Dims first;                         ///< The first logical index that gets a wrong value.
  std::optional<Dims> gets;           ///< Whose value that is, if it is an element's.
};

/// Whether a method will read an input correctly.
struct InputFit {
  std::vector<std::string> problems;  ///< Each with its fix. Empty if it will.
  std::optional<Misplacement> misplaced;
};

/// `input` is a layout that the rules accept.
InputFit fit_input(const Layout& input, ScalarType dtype, const ModelTensor& wanted);

}  // namespace layoutcheck
