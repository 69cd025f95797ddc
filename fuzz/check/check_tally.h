#pragma once

#include <algorithm>

#include "fuzz/check/inspector.h"
#include "fuzz/run/tally.h"

namespace layoutcheck {

/// What the inputs of `check` came to.
struct CheckTally {
  bool strict = false;
  Tally cases{};
  std::uint64_t failed_cases = 0;
  std::uint64_t messages = 0;  ///< Error messages with no whole layout. Each fails the check.
  std::uint64_t other_failures = 0;
  std::uint64_t files = 0;
  std::uint64_t unchecked = 0;
  std::vector<std::string> remedies{};  ///< The first few things that would decide the unchecked.

  void add(const CheckResult& result) {
    cases.add(result.case_run);
    if (result.fails) ++failed_cases;
    if (!result.remedy.empty()) add_unchecked(result.remedy);
  }
  /// Returns whether it fails the check.
  bool add(const InstructionResult& found) {
    const bool is_unchecked = found.result == ModelResult::Unchecked;
    if (is_unchecked) add_unchecked(found.remedy);
    const bool fails = found.fails() || (is_unchecked && strict);
    if (fails) ++other_failures;
    return fails;
  }
  void add_unchecked(const std::string& remedy) {
    constexpr std::size_t kMostRemedies = 4;
    ++unchecked;
    if (remedies.size() < kMostRemedies && !std::ranges::contains(remedies, remedy)) {
      remedies.push_back(remedy);
    }
  }

  bool has_failed() const { return failed_cases + messages + other_failures > 0; }
  bool is_empty() const { return cases.checked() + files + unchecked == 0 && !has_failed(); }
  bool is_undecided() const { return unchecked > 0 && !has_failed(); }
};

}  // namespace layoutcheck
