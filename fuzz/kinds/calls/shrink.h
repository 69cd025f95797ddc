#pragma once

#include "fuzz/kinds/shrinker.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Reduces a failing call: fewer tensors that are not row-major, then fewer dims, smaller sizes and
/// plainer arguments. `aten` works out the outputs again after each change.
OperatorCall shrink_call(OperatorCall failing, Target& aten, const ShrinkJudge& judge);

}  // namespace layoutcheck
