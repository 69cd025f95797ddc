#include "fuzz/run/peer_checker.h"

#include "fuzz/grade/mismatch.h"

namespace layoutcheck {
namespace {

Grade judge(CaseRun& case_run, bool target_is_outside) {
  if (const auto fault = find_fault(case_run.actual)) return {true, fault};
  if (auto fault = find_fault(case_run.expected)) {
    fault->call = "against";
    return {true, fault};
  }
  if (!is_answer(case_run.actual)) return {};
  if (!is_answer(
          case_run.expected)) {  // Compared with nothing, it counts as what the peer made of it.
    case_run.actual = {.verdict = case_run.expected.verdict};
    return {};
  }
  // Two random tensors differ, and the peer's overflows are its own affair.
  case_run.expected.range.reset();
  case_run.expected.overflow.reset();
  auto failure = find_mismatch(case_run.actual, case_run.expected, {.reasons = false});
  // With no rules to give a reason, ours is what tells two refusals apart.
  if (failure && failure->symptom == Symptom::Rejects && !target_is_outside) {
    failure->reason = case_run.actual.reason;
  }
  if (!failure && case_run.actual.overflow == true) failure = {Symptom::Overflow, {}, "overflow"};
  FieldSet compared = fields_in(case_run.actual) & fields_in(case_run.expected);
  compared.remove(Field::Reason);
  return {.checked = true, .failure = failure, .compared = compared};
}

}  // namespace

void PeerChecker::run_and_grade(std::span<CaseRun> case_runs) {
  make_jobs(case_runs, max_bytes_, &CaseRun::actual, jobs_);
  target_->run(jobs_);
  make_jobs(case_runs, max_bytes_, &CaseRun::expected, jobs_);
  peer_->run(jobs_);
  for (CaseRun& case_run : case_runs) case_run.grade = judge(case_run, target_->is_outside());
}

}  // namespace layoutcheck
