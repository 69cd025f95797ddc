#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/run/findings.h"
#include "fuzz/run/passing.h"

namespace layoutcheck {

/// What came of running a baseline's cases again.
struct BaselineState {
  std::vector<Origin> fixed;      ///< Findings that no longer fail.
  std::vector<Origin> unchecked;  ///< Findings whose case is declined, or cannot show them.
  std::uint64_t passing = 0;      ///< The cases that it has as passing.
};

/// Runs each case of a baseline. A finding that still fails becomes known. A finding that now fails
/// in another way is new, and so is a passing case that now fails or is refused.
BaselineState load_baseline(std::span<const PlacedCase> cases, Checker& checker, FindingBook& book,
                            PassingCases& passing);

}  // namespace layoutcheck
