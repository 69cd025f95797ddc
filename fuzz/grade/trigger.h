#pragma once

#include <compare>
#include <cstdint>

#include "layoutcheck/model/case.h"

// Tells apart two bugs that have one signature, by what their smallest cases need.

namespace layoutcheck {

/// A coarse description of a case. Failing cases with different ones may show different bugs.
struct Trigger {
  std::uint8_t rank = 0;  ///< All the high ones count as one.
  bool has_layout = false;
  bool has_size1_stride = false;
  bool has_large_number = false;

  friend auto operator<=>(const Trigger&, const Trigger&) = default;
};

Trigger trigger_of(const Case& test);

/// Whether a shrunk case shows the bug of a known one, which is also shrunk. The shrinker leaves
/// only what a failure needs, so a case that fails without something which the known one needs is
/// another bug. One that has more may only have been hard to shrink.
bool shows_same_bug(const Case& known, const Case& shrunk);

}  // namespace layoutcheck
