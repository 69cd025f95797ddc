#include "fuzz/kinds/checker.h"

#include <algorithm>

namespace layoutcheck {

// One answer too many makes every later case look wrong. Ruling that out costs a restart, so it is
// done once for each way of failing.
void Checker::rule_out_shifted_answers(std::span<CaseRun> case_runs) {
  const auto fails_anew = [&](const CaseRun& case_run) {
    const auto& failure = case_run.grade.failure;
    return failure && std::ranges::none_of(proven_, [&](const Failure& proven) {
             return proven.same_way_as(*failure);
           });
  };
  if (std::ranges::none_of(case_runs, fails_anew)) return;
  if (!proves_in_step()) run_and_grade(case_runs);
  for (const CaseRun& case_run : case_runs) {
    if (case_run.grade.failure && fails_anew(case_run)) proven_.push_back(*case_run.grade.failure);
  }
}

}  // namespace layoutcheck
