#pragma once

#include <string>

#include "fuzz/run/findings.h"
#include "tool/options.h"

namespace layoutcheck {

/// What went wrong, in one line: the first field or element that differs, or the fault.
std::string first_difference(const CaseRun& case_run, const Failure& failure);

/// That, for a finding, after its caveat if it has one.
std::string finding_message(const Finding& finding);

/// That line, the case, both outcomes, the command that replays it, and the C++ that does.
std::string finding_text(const Finding& finding, const Options& options);

/// Reports leave out the elements, which are only there to find the first wrong one.
Outcome without_elements(Outcome outcome);

}  // namespace layoutcheck
