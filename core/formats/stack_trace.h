#pragma once

#include <span>
#include <string_view>

#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// The frame that a user would change: the innermost that is not PyTorch's own, if there is one.
/// The frames are outermost first.
SourceLine users_frame(std::span<const SourceLine> frames);

/// The same, of a stack trace as Python prints it.
SourceLine users_frame(std::string_view stack_trace);

}  // namespace layoutcheck
