#include "fuzz/grade/peer_checker.h"

#include "fuzz/grade/mismatch.h"

namespace layoutcheck {
namespace {

Judgement judge(Trial& trial, bool target_is_outside) {
  if (const auto fault = find_fault(trial.outcome)) return {true, fault};
  if (auto fault = find_fault(trial.expected)) {
    fault->call = "against";
    return {true, fault};
  }
  if (!is_answer(trial.outcome)) return {};
  if (!is_answer(
          trial.expected)) {  // Compared with nothing, it counts as what the peer made of it.
    trial.outcome = {.verdict = trial.expected.verdict};
    return {};
  }
  // Two random tensors differ, and the peer's overflows are its own affair.
  trial.expected.range.reset();
  trial.expected.overflow.reset();
  auto failure = find_mismatch(trial.outcome, trial.expected, {.reasons = false});
  // With no rules to give a reason, ours is what tells two refusals apart.
  if (failure && failure->symptom == Symptom::Rejects && !target_is_outside) {
    failure->reason = trial.outcome.reason;
  }
  if (!failure && trial.outcome.overflow == true) failure = {Symptom::Overflow, {}, "overflow"};
  return {true, failure};
}

}  // namespace

void PeerChecker::run_and_grade(std::span<Trial> trials) {
  make_jobs(trials, max_bytes_, &Trial::outcome, jobs_);
  target_->run(jobs_);
  make_jobs(trials, max_bytes_, &Trial::expected, jobs_);
  peer_->run(jobs_);
  for (Trial& trial : trials) trial.judgement = judge(trial, target_->is_outside());
}

}  // namespace layoutcheck
