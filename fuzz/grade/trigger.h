#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/case.h"

// Tells apart two bugs that have one signature, by what their smallest cases need.

namespace layoutcheck {

/// A coarse description of a case. Failing cases with different ones may show different bugs.
struct Trigger {
  std::uint8_t rank = 0;  ///< All the high ones count as one.
  bool has_layout = false;
  bool has_size1_stride = false;
  bool has_large_number = false;
  bool has_zero = false;
  bool is_permuted = false;
  std::optional<Profile> profile{};
  std::optional<ScalarType> dtype{};

  friend auto operator<=>(const Trigger&, const Trigger&) = default;
};

Trigger trigger_of(const Case& test);

/// The changes that make a small failing case pass. A case that fails although it has had one of
/// them shows another bug.
struct Needs {
  /// Each is the name of a dtype or a profile, `no-zero` or `no-permutation`. They are saved with a
  /// finding, since a later bug would change them.
  std::vector<std::string> passes_with{};

  /// Only the parts of `trigger` that go against these. A need that is not met is true.
  Trigger unmet_by(const Trigger& trigger) const;
  bool are_met_by(const Trigger& trigger) const;
};

/// Tries each change on a shrunk case.
Needs find_needs(const Case& shrunk, const std::function<bool(const Case&)>& passes);

/// Whether a shrunk case shows the bug of a known one, which is also shrunk. The shrinker leaves
/// only what a failure needs, so a case that fails without something which the known one needs is
/// another bug. One that has more may only have been hard to shrink.
bool shows_same_bug(const Case& known, const Case& shrunk);

}  // namespace layoutcheck
