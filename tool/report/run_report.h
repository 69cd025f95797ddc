#pragma once

#include "fuzz/run/summary.h"
#include "tool/report/reports.h"

namespace layoutcheck {

/// Adds the items that end a run, and finishes the reports.
void report_run(const RunSummary& summary, const Options& options, Reports& reports);

}  // namespace layoutcheck
