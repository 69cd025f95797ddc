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
  bool fails_strict = false;
};

std::vector<Warning> warnings_of(const RunSummary& summary);

/// Such as "400 of 20,000 cases were graded; compared: verdict 400, sizes 210".
std::string compared_line(const Tally& tally);

/// The first `--min-compared` that the run falls short of, in words.
std::optional<std::string> find_shortfall(const Tally& tally, const Options& options);

}  // namespace layoutcheck
