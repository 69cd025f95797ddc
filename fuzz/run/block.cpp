#include "fuzz/run/block.h"

#include <algorithm>

namespace layoutcheck {

CaseRun at_first_failure(Checker& checker, const CaseRun& case_run) {
  const Kind& kind = kind_of(case_run.test);
  for (std::size_t steps = 0; steps < kind.count_steps(case_run.test); ++steps) {
    AnyCase prefix = case_run.test;
    kind.cut_to({.symptom = {}, .steps = steps}, prefix);
    if (CaseRun shorter = checker.check_one(prefix); shorter.grade.failure) return shorter;
  }
  return case_run;
}

Failure locate(Checker& checker, const CaseRun& case_run) {
  const Kind& kind = kind_of(case_run.test);
  const auto named = [&](const CaseRun& shortest) {
    Failure failure = shortest.grade.failure.value();
    if (failure.call.empty()) failure.call = kind.cause(shortest.test);
    failure.steps = kind.count_steps(shortest.test);
    return failure;
  };
  return kind.count_steps(case_run.test) == 0 ? named(case_run)
                                              : named(at_first_failure(checker, case_run));
}

BlockResult BlockRunner::run(std::uint64_t first, std::uint64_t end) {
  BlockResult result;
  std::uint64_t taken = first;
  const auto make = [&](std::uint64_t index, CaseRun& case_run) {
    if (index == taken) in_hand_.store(index, std::memory_order_relaxed);
    source_.make(index, case_run.test);
    case_run.may_pack = true;
  };
  loop_.run(first, end, make, [&](std::uint64_t index, const CaseRun& case_run) {
    result.tally.add(case_run);
    if (case_run.grade.call_status && case_run.verdict()) count_support(case_run, result.support);
    if (case_run.backend) result.backend.add(case_run);
    if (source_.picks_witnesses) witnesses_.offer(case_run, index, result.witnesses);
    if (case_run.grade.failure) {
      const Failure located = locate(checker_, case_run);
      const auto seen = std::ranges::find_if(result.failing, [&](const FailingCases& group) {
        return group.failure.same_way_as(located);
      });
      seen == result.failing.end() ? result.failing.push_back({located, index, 1})
                                   : void(++seen->count);
    } else if (const auto hazard = case_run.grade.hazard) {
      auto& first_seen = result.first_hazards[index_of(*hazard)];
      if (!first_seen) first_seen = index;
    }
    ++taken;
    return true;
  });
  result.trouble = checker_.take_trouble(false);
  return result;
}

}  // namespace layoutcheck
