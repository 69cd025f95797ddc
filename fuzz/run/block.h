#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/exec/stop.h"
#include "fuzz/run/backend_tally.h"
#include "fuzz/run/loop.h"
#include "fuzz/run/passing.h"
#include "fuzz/run/source.h"
#include "fuzz/run/support.h"
#include "fuzz/run/tally.h"

namespace layoutcheck {

/// The failure of a case that has one, at the first call that goes wrong.
Failure locate(Checker& checker, const CaseRun& case_run);

/// The run of the same case, without the steps after that call.
CaseRun at_first_failure(Checker& checker, const CaseRun& case_run);

/// The cases of a block that fail in one way.
struct FailingCases {
  Failure failure;
  std::uint64_t first_index;
  std::uint64_t count;
};

/// The index of a block's first case with each hazard.
using FirstHazards = std::array<std::optional<std::uint64_t>, kCountOf<Hazard>>;

struct BlockResult {
  Tally tally{};
  FirstHazards first_hazards{};
  std::vector<FailingCases> failing{};
  std::vector<OperatorSupport> support{};
  std::vector<Witness> witnesses{};
  Trouble trouble{};
  BackendTally backend{};  ///< A worker has none to send, as a backend runs in the main process.
};

/// Runs blocks of a source, and keeps only counts and indices of what came of them.
class BlockRunner {
 public:
  /// `in_hand` holds the first index of the batch being run, in case the batch kills the process.
  BlockRunner(const CaseSource& source, Checker& checker, std::atomic<std::uint64_t>& in_hand)
      : source_(source), checker_(checker), in_hand_(in_hand), loop_(checker, stop_requested) {}

  /// Runs the cases from `first` up to `end`, or until a stop is requested.
  BlockResult run(std::uint64_t first, std::uint64_t end);

 private:
  const CaseSource& source_;
  Checker& checker_;
  std::atomic<std::uint64_t>& in_hand_;
  Loop loop_;
  Witnesses witnesses_;
};

}  // namespace layoutcheck
