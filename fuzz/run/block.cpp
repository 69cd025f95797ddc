#include "fuzz/run/block.h"

#include <algorithm>

#include "fuzz/exec/stop.h"
#include "fuzz/operators/catalog.h"

namespace layoutcheck {

CaseRun at_first_failure(Checker& checker, const CaseRun& case_run) {
  if (case_run.call() != nullptr) return case_run;
  Case prefix = case_run.tensor_case();
  prefix.then.clear();
  for (const Step& step : case_run.tensor_case().then) {
    if (CaseRun shorter = checker.check_one(prefix); shorter.grade.failure) return shorter;
    prefix.then.push_back(step);
  }
  return case_run;
}

Failure locate(Checker& checker, const CaseRun& case_run) {
  if (case_run.call() != nullptr) return case_run.grade.failure.value();
  const CaseRun shortest = at_first_failure(checker, case_run);
  Failure failure = shortest.grade.failure.value();
  if (failure.call.empty()) failure.call = shortest.tensor_case().last_call();
  failure.steps = shortest.tensor_case().then.size();
  return failure;
}

BlockResult BlockRunner::run(std::uint64_t first, std::uint64_t end) {
  BlockResult result;
  for (std::uint64_t index = first; index < end && !stop_requested();) {
    const std::span batch(case_runs_.data(),
                          std::min<std::uint64_t>(case_runs_.size(), end - index));
    in_hand_.store(index, std::memory_order_relaxed);
    for (std::size_t i = 0; i < batch.size(); ++i) source_.make(index + i, batch[i].test);
    checker_.check(batch);
    for (const CaseRun& case_run : batch) {
      result.tally.add(case_run);
      if (case_run.grade.call_status && case_run.actual.verdict) {
        const std::string& name = case_run.call()->name;
        if (result.support.empty() || result.support.back().name != name) {
          result.support.push_back({find_operator(name)->name()});
        }
        result.support.back().add(case_run);
      }
      if (source_.picks_witnesses) witnesses_.offer(case_run, index, result.witnesses);
      if (case_run.grade.failure) {
        const Failure located = locate(checker_, case_run);
        const auto seen = std::ranges::find_if(result.failing, [&](const FailingCases& group) {
          return group.failure.same_way_as(located);
        });
        if (seen == result.failing.end()) {
          result.failing.push_back({located, index, 1});
        } else {
          ++seen->count;
        }
      } else if (const auto hazard = case_run.grade.hazard) {
        auto& first_seen = result.first_hazards[index_of(*hazard)];
        if (!first_seen) first_seen = index;
      }
      ++index;
    }
  }
  result.trouble = checker_.take_trouble(false);
  return result;
}

}  // namespace layoutcheck
