#include "fuzz/kinds/tensors/peer_checker.h"

#include "fuzz/grade/mismatch.h"

namespace layoutcheck {

Grade PeerChecker::judge(CaseRun& case_run) const {
  if (const auto fault = find_fault(case_run.actual)) return {true, fault};
  if (auto fault = find_fault(case_run.expected)) {
    fault->call = kPeer;
    return {true, fault};
  }
  if (!is_answer(case_run.actual)) return {};
  if (!is_answer(case_run.expected)) return {.excuse = Excuse::PeerDeclines};
  // Two random tensors differ, and the peer's overflows are its own affair.
  case_run.expected.range.reset();
  case_run.expected.overflow.reset();
  auto failure = find_mismatch(case_run.actual, case_run.expected, {.reasons = false});
  // With no rules to give a reason, ours is what tells two refusals apart.
  if (failure && failure->symptom == Symptom::Rejects && !target_->is_outside()) {
    failure->reason = case_run.actual.reason;
  }
  if (!failure && case_run.actual.overflow == true) failure = {Symptom::Overflow, {}, "overflow"};
  FieldSet compared = fields_in(case_run.actual) & fields_in(case_run.expected);
  compared.remove(Field::Reason);
  return {.checked = true,
          .failure = failure,
          .compared = compared,
          .moves_data = moves_data(case_run)};
}

void PeerChecker::run_and_grade(std::span<CaseRun> case_runs) {
  run_on(*target_, case_runs, &CaseRun::actual);
  run_on(*peer_, case_runs, &CaseRun::expected);
  for (CaseRun& case_run : case_runs) case_run.grade = judge(case_run);
}

}  // namespace layoutcheck
