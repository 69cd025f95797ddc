#include "fuzz/run/checker.h"

#include <algorithm>

#include "fuzz/shrink/shrink.h"

namespace layoutcheck {

AnyCase Checker::shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                        const std::function<bool()>& keep_going) {
  return layoutcheck::shrink(std::get<Case>(std::move(failing)), still_fails, keep_going);
}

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
