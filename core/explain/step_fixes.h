#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "layoutcheck/explain/fixes.h"

// For a case whose op has a good layout, and which is refused for its values or at a step. Steps
// count from 1, and 0 is the op.

namespace layoutcheck {

std::string cause_at_step(const Case& test, std::size_t step, const Error& error);

/// What may mend it. The caller runs each fixed case, and keeps those that pass.
std::vector<Fix> candidates_at_step(const Case& test, std::size_t step, const Error& error,
                                    Api api);

}  // namespace layoutcheck
