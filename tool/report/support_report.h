#pragma once

#include <string>

#include "layoutcheck/formats/json.h"
#include "tool/report/run_report.h"

// What a run's operator calls came to. Each function adds nothing if there were none.

namespace layoutcheck {

/// How many operators were reached, those that were not, and how many calls were left in doubt.
/// With `in_full`, also the support table and the excluded operators.
std::string operators_text(const RunSummary& summary, bool in_full);

/// The same, always in full.
std::string operators_markdown(const RunSummary& summary);
Json operators_json(const RunSummary& summary);

}  // namespace layoutcheck
