#pragma once

#include <string>

#include "fuzz/run/finding.h"
#include "tool/options.h"

namespace layoutcheck {

/// What went wrong, in one line, after the finding's caveat if it has one.
std::string finding_message(const Finding& finding);

/// That line, the case, the command that replays it, and where its reproducer is. `in_full` adds
/// both outcomes, and a long reproducer's text.
std::string finding_text(const Finding& finding, const Options& options, bool in_full);

/// Its file, its line and its name.
std::string origin_text(const Origin& origin);

}  // namespace layoutcheck
