#pragma once

#include <functional>

#include "layoutcheck/model/case.h"

namespace layoutcheck {

/// Whether a simpler case will do in place of the one in hand.
using StillFails = std::function<bool(const Case&)>;

/// Reduces a case to a local minimum: fewer steps, dims and fields, then lower numbers. Each change
/// that it keeps goes down one total order, so it ends. It gives up early once `keep_going` is
/// false.
Case shrink(Case failing, const StillFails& still_fails, const std::function<bool()>& keep_going);

}  // namespace layoutcheck
