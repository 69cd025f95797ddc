#include "fuzz/grade/checker.h"

#include <algorithm>

namespace layoutcheck {

// One answer too many makes every later case look wrong. Ruling that out costs a restart, so it is
// done once for each way of failing.
void Checker::rule_out_shifted_answers(std::span<Trial> trials) {
  const auto fails_anew = [&](const Trial& trial) {
    const auto& failure = trial.judgement.failure;
    return failure && std::ranges::none_of(proven_, [&](const Failure& proven) {
             return proven.same_way_as(*failure);
           });
  };
  if (std::ranges::none_of(trials, fails_anew)) return;
  if (!proves_in_step()) run_and_grade(trials);
  for (const Trial& trial : trials) {
    if (trial.judgement.failure && fails_anew(trial)) proven_.push_back(*trial.judgement.failure);
  }
}

}  // namespace layoutcheck
