#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// The one loop: it makes cases a batch at a time, has them run and graded, and hands on each run.
class Loop {
 public:
  /// `must_stop` is asked before each batch.
  Loop(Checker& checker, bool (*must_stop)(), std::size_t batch_size = 0)
      : checker_(checker),
        must_stop_(must_stop),
        batch_size_(batch_size > 0 ? batch_size : checker.batch_size()) {}

  /// Calls `make(index, case_run)` and later `take(index, case_run)`, until that returns false.
  void run(std::uint64_t first, std::uint64_t end, const auto& make, const auto& take) {
    for (; first < end && !must_stop_(); first += batch_size_) {
      const std::size_t count = std::min<std::uint64_t>(batch_size_, end - first);
      if (batch_.size() < count) batch_.resize(count);
      for (std::size_t i = 0; i < count; ++i) make(first + i, batch_[i]);
      checker_.check({batch_.data(), count});
      for (std::size_t i = 0; i < count; ++i) {
        if (!take(first + i, batch_[i])) return;
      }
    }
  }

 private:
  Checker& checker_;
  bool (*must_stop_)();
  std::size_t batch_size_;
  std::vector<CaseRun> batch_;  // Each keeps its memory from one case to the next.
};

}  // namespace layoutcheck
