#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/explain/anatomy.h"
#include "layoutcheck/tensor/error.h"

namespace layoutcheck {

/// A change that makes the op of a case pass.
struct Fix {
  std::string advice;
  bool copies;
  Case fixed;  ///< The op with the advice taken, and no steps.
};

/// What the layout rules say of a case's op. Its values and steps play no part.
Status check_op_layout(const Case& test);

/// Fixes for a refused op, the likeliest first, or for an accepted one that kernels will refuse.
std::vector<Fix> suggest_fixes(const Case& test, const std::optional<Anatomy>& anatomy,
                               const Dims& wanted_order);

/// The PyTorch call that packs a tensor in this dim order.
std::string packing_call(const Dims& order);

}  // namespace layoutcheck
