#pragma once

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

// A tensor case as anyone would run it: real CPU tensors, and one public call after another. It
// shares nothing with the reference, and so checks the reference's fast paths.

namespace layoutcheck {

/// False for a case that is too large for real memory, or is random, or has a quantized dtype.
bool suits_plain_calls(Case test);

/// Gives the layout and the elements.
Outcome run_plain_calls(const Case& test);

}  // namespace layoutcheck
