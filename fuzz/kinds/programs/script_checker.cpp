#include "fuzz/kinds/programs/script_checker.h"

#include "fuzz/kinds/programs/script.h"

namespace layoutcheck {

void ScriptChecker::start() {
  if (python_) version_ = python_->start(warm_up_script(python_->backend()));
}

std::nullopt_t ScriptChecker::set_aside(CaseRun& case_run, Excuse excuse, std::string_view cause) {
  case_run.actual = {.verdict = Verdict::Skipped, .message = std::string(cause)};
  case_run.grade = {.call_status = CallStatus::NotReached, .excuse = excuse};
  return std::nullopt;
}

void ScriptChecker::grade(const ScriptResult& result, CaseRun& case_run) {
  if (!result.verdict) return;
  if (result.stage == Stage::Eager) {
    set_aside(case_run, Excuse::ReferenceRefuses, "eager PyTorch refuses it: " + result.message);
    return;
  }
  Grade& grade = case_run.grade;
  case_run.actual.verdict = case_run.expected.verdict = Verdict::Accept;
  if (!result.comparisons.empty()) compare(result, case_run);
  if (grade.checked) grade.compared.add(Field::CallResults);
  if (result.verdict == Verdict::Accept || grade.failure) return;

  case_run.actual = {.verdict = result.verdict, .message = result.message};
  grade = {.call_status = CallStatus::Refused, .stage = result.stage};
  // ExecuTorch's runtime refuses by an error code. Compiled code has no such right, since eager
  // PyTorch has just run the program.
  const bool is_clean = result.verdict == Verdict::Reject &&
                        (result.stage != Stage::Run || !is_compiler(python_->backend()));
  if (is_clean) return;
  grade.checked = true;
  grade.call_status = CallStatus::Wrong;
  grade.failure = {result.is_stride_assertion        ? Symptom::WrongLayout
                   : result.verdict == Verdict::Hang ? Symptom::Hang
                                                     : Symptom::Crash};
}

void ScriptChecker::run_and_grade(std::span<CaseRun> case_runs) {
  std::vector<Script> scripts;
  std::vector<CaseRun*> sent;
  for (CaseRun& case_run : case_runs) {
    case_run.actual = case_run.expected = {};
    case_run.grade = {};
    if (!python_) {
      set_aside(case_run, Excuse::Declined,
                "a program needs --target executorch, xnnpack, inductor or aot-eager");
    } else if (const auto program = prepare(case_run)) {
      case_run.backend = python_->backend();
      scripts.push_back(script_of(*program, python_->backend()));
      scripts.back().may_pack = case_run.may_pack;
      sent.push_back(&case_run);
    }
  }
  if (sent.empty()) return;
  start();
  const std::vector<ScriptResult> results = python_->run(scripts);
  for (std::size_t i = 0; i < sent.size(); ++i) grade(results[i], *sent[i]);
}

}  // namespace layoutcheck
