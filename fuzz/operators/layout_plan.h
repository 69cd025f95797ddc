#pragma once

#include <cstdint>
#include <vector>

#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// The layouts under which to try one row-major call: each tensor alone in
/// each of its simple layouts, then all those of the same sizes together, then up to `random_count`
/// random mixtures. The elements of a tensor that is not written may overlap.
std::vector<OperatorCall> layout_plan(const OperatorCall& call, std::uint64_t seed,
                                      std::uint64_t random_count);

}  // namespace layoutcheck
