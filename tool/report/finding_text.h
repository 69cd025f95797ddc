#pragma once

#include <string>

#include "fuzz/run/finding.h"
#include "tool/options.h"

namespace layoutcheck {

/// What went wrong, in one line, after the finding's caveat if it has one.
std::string finding_message(const Finding& finding);

/// That line, the case, both outcomes, the command that replays it, and the C++ that does.
std::string finding_text(const Finding& finding, const Options& options);

}  // namespace layoutcheck
