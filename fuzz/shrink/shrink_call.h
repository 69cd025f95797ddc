#pragma once

#include <functional>

#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Reduces a failing call: fewer tensors that are not row-major, then fewer dims, smaller sizes and
/// plainer arguments. `aten` works out the outputs again after each change.
OperatorCall shrink_call(OperatorCall failing, Target& aten,
                         const std::function<bool(const AnyCase&)>& still_fails,
                         const std::function<bool()>& keep_going);

}  // namespace layoutcheck
