#pragma once

#include <string>
#include <vector>

#include "fuzz/run/summary.h"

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

}  // namespace layoutcheck
