#pragma once

#include <string>

#include "fuzz/run/findings.h"
#include "tool/options.h"

namespace layoutcheck {

/// What went wrong, in one line: the first field or element that differs, or the fault.
std::string first_difference(const Trial& trial, const Failure& failure);

/// That line, the case, both outcomes, the command that replays it, and the C++ that does.
std::string finding_text(const Finding& finding, const Options& options);

/// An outcome as JSON, without the elements, which are only there to find the first wrong one.
std::string outcome_json(Outcome outcome);

}  // namespace layoutcheck
