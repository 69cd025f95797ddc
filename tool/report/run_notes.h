#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tool/report/run_report.h"

// What every format says of a run besides its findings.

namespace layoutcheck {

/// Something that makes a clean run mean less than it seems to.
struct Warning {
  std::string title;
  std::string text;
};

std::vector<Warning> warnings_of(const RunSummary& summary);

/// Such as "400 of 20,000 cases were graded; compared: verdict 400, sizes 210".
std::string compared_line(const Tally& tally);

/// How the run has compared too little, in words: less than a `--min-compared`, or without one,
/// next to nothing of what it was asked to.
std::optional<std::string> find_shortfall(const RunSummary& summary, const Options& options);

}  // namespace layoutcheck
