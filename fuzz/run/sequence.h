#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "fuzz/kinds/checker.h"
#include "layoutcheck/formats/saved_case.h"

// Failures that one run of a case, alone, does not show.

namespace layoutcheck {

/// Up to `count` cases that ran in one process with a failing case, in order, and ending near it.
using History = std::function<std::vector<AnyCase>(std::uint64_t count)>;

/// Of the case at `index`, among `size` that ran in batches. It ends with that case's batch, since
/// a batch is not run quite in its order.
History history_of(std::uint64_t size, std::uint64_t index, std::uint64_t batch_size,
                   std::function<AnyCase(std::uint64_t)> case_at);

/// A failure that can be had again.
struct Recurrence {
  CaseRun case_run;
  Sequence sequence{};
  /// The share of its runs that fail, if it fails by chance and not after certain cases.
  std::optional<double> chance{};
};

/// Runs a case in a new process, if the target is outside.
CaseRun check_alone(Checker& checker, const AnyCase& test, bool lists_elements = false);

/// Runs a case with its sequence in a new process. Gives a run of it that fails, or else its last.
CaseRun check_after(Checker& checker, const AnyCase& test, const Sequence& sequence);

/// Looks for the shortest sequence that has a failure again. `is_it` says whether a run has that
/// failure, which need not be in the same case: damage to the heap can end any later one.
std::optional<Recurrence> find_recurrence(Checker& checker, const AnyCase& test, Symptom symptom,
                                          const History& history,
                                          const std::function<bool(const CaseRun&)>& is_it,
                                          const std::function<bool()>& keep_going);

}  // namespace layoutcheck
