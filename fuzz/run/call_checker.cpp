#include "fuzz/run/call_checker.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "fuzz/grade/mismatch.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/preconditions.h"
#include "fuzz/shrink/shrink_call.h"

namespace layoutcheck {
namespace {

std::string describe(const Outcome& outcome) {
  return outcome.message.empty() ? std::string(name_of(outcome.verdict.value_or(Verdict::Skipped)))
                                 : outcome.message;
}

// A byte that the target should not have written, and that the baseline did not.
std::optional<Symptom> find_stray_write(const Outcome& outcome, const Outcome& baseline) {
  if (outcome.wrote_outside && !baseline.wrote_outside) return Symptom::WritesOutside;
  // A few operators change an input on purpose without their schema saying so.
  if (outcome.changed_input && !baseline.changed_input) return Symptom::ChangesInput;
  return std::nullopt;
}

// PyTorch gives an output of the wrong sizes a new layout, and may then write anywhere in its
// buffer.
bool resizes_an_output(const OperatorCall& call, const Outcome& outcome) {
  auto result = outcome.call_results.begin();
  return call.profile == Profile::PyTorch &&
         std::ranges::any_of(call.tensors, [&](const CallTensor& tensor) {
           return tensor.written && result != outcome.call_results.end() &&
                  (result++)->sizes != tensor.sizes;
         });
}

// Most calls can be told without making their control.
bool has_control(const Operator& op, const OperatorCall& call, const OperatorCall& control) {
  const auto may_repeat = [](const CallTensor& tensor) { return tensor.strides.contains(0); };
  return (std::ranges::none_of(call.tensors, may_repeat) && same_but_for_layouts(call, control)) ||
         control_of(op, call) == control;
}

Symptom symptom_of(const ResultMismatch& mismatch) {
  return mismatch.is_shape ? Symptom::WrongShape : Symptom::WrongElements;
}

// Its actual outcome gets the words for what is wrong.
Evidence& worded(Evidence& evidence) {
  evidence.actual.message =
      (evidence.probe ? std::string(name_of(*evidence.probe)) + ", " : "") +
      describe_mismatch(evidence.call, evidence.actual, evidence.expected, evidence.mismatch);
  return evidence;
}

void set_aside(CaseRun& case_run, CallStatus status, const char* why) {
  case_run.actual = {.verdict = Verdict::Skipped, .message = why};
  case_run.grade.call_status = status;
}

constexpr const char* kReadsPast =
    "even row-major, the result is not repeatable, or depends on bytes outside the tensors";

}  // namespace

// Neighbouring cases that have the same control.
struct CallChecker::Group {
  const Operator* op;
  OperatorCall control;
  std::span<CaseRun> case_runs;
  Outcome actual{};     // Of the control.
  Outcome reference{};  // With no verdict if there is none.
  std::optional<bool> is_invalid{};
  bool is_settled = false;
  bool is_in_doubt = false;  // The control could be shown neither right nor wrong.

  // Gives every case this result, without running it.
  void settle(CallStatus status, Verdict verdict, const std::string& cause) {
    is_settled = true;
    for (CaseRun& case_run : case_runs) {
      case_run.actual = {.verdict = verdict, .message = cause};
      case_run.grade = {.call_status = status};
    }
  }
};

std::vector<CallChecker::Group> CallChecker::group_by_control(std::span<CaseRun> case_runs) {
  std::vector<Group> groups;
  for (CaseRun& case_run : case_runs) {
    case_run.actual.verdict.reset();
    if (case_run.expected.verdict) case_run.expected.clear();
    case_run.grade = {};
    auto& call = std::get<OperatorCall>(case_run.test);
    const Operator* const op = !groups.empty() && groups.back().op->name() == call.name
                                   ? groups.back().op
                                   : find_operator(call.name);
    if (call.out.empty() && !op->schema.out.empty() && op->exclusion.empty()) {
      complete_call(*op, call, *aten_);
    }
    // A row-major call takes its control's outcome, so one that is repeated needs its own control.
    if (!groups.empty() && has_control(*op, call, groups.back().control) &&
        !(is_row_major(call) && call == *groups.back().case_runs.back().call())) {
      groups.back().case_runs = {groups.back().case_runs.data(), &case_run + 1};
    } else {
      groups.push_back({op, control_of(*op, call), {&case_run, 1}});
    }
  }
  return groups;
}

// A call that reads past its tensors has no right result, though the operator accepts it. Only the
// reference can say that of its arguments: in a target that differs from it, that is the bug.
bool CallChecker::is_invalid(Group& group) {
  if (!group.is_invalid) {
    const bool asks_reference = group.reference.verdict == Verdict::Accept;
    const Outcome& first = asks_reference ? group.reference : group.actual;
    OperatorCall refilled = group.control;
    refilled.filler = kOtherFiller;
    const Outcome second = (asks_reference ? reference_ : target_)->run_call(refilled);
    group.is_invalid = second.verdict == Verdict::Accept && depends_on_filler(first, second);
  }
  return *group.is_invalid;
}

// `shown` is the row-major call that gave these outcomes.
void CallChecker::fail_row_major(Group& group, Symptom symptom, const OperatorCall& shown,
                                 const Outcome& actual, const Outcome& expected) {
  if (group.reference.verdict == Verdict::Accept && is_invalid(group)) {
    return group.settle(CallStatus::NotReached, Verdict::Skipped, kReadsPast);
  }
  group.is_settled = true;
  for (CaseRun& case_run : group.case_runs) {
    if (&shown != &group.control) case_run.test = shown;
    case_run.actual = actual;
    case_run.expected = expected;
    case_run.grade = {
        .checked = true,
        .failure = {{.symptom = symptom, .call = group.op->name(), .is_row_major = true}},
        .call_status = CallStatus::WrongRowMajor};
  }
}

void CallChecker::grade_control(Group& group) {
  const Outcome& actual = group.actual;
  const Outcome& reference = group.reference;
  const auto fail = [&](Symptom symptom, const Outcome& seen) {
    fail_row_major(group, symptom, group.control, seen, reference);
  };
  if (!actual.verdict) {
    group.is_settled = true;  // The run is stopping.
  } else if (reference.verdict && reference.verdict != Verdict::Accept &&
             reference.verdict != Verdict::Unsupported) {
    group.settle(CallStatus::NotReached, Verdict::Skipped,
                 "the reference refuses the call even row-major: " + describe(reference));
  } else if (actual.verdict == Verdict::Unsupported) {
    group.settle(CallStatus::NotReached, Verdict::Unsupported, describe(actual));
  } else if (actual.verdict == Verdict::Reject || actual.verdict == Verdict::Skipped) {
    group.settle(CallStatus::NotReached, Verdict::Unsupported,
                 "the target refuses the call even row-major: " + describe(actual));
  } else if (const auto fault = find_fault(actual)) {
    fail(fault->symptom, actual);
  } else if (resizes_an_output(group.control, actual)) {
    group.settle(CallStatus::NotReached, Verdict::Skipped,
                 "an output does not have the sizes of the result");
  } else if (actual.wrote_outside) {
    fail(Symptom::WritesOutside, actual);
  } else if (reference.verdict == Verdict::Accept && find_stray_write(actual, reference)) {
    fail(Symptom::ChangesInput, actual);
  } else if (std::ssize(actual.call_results) <
             std::ranges::count_if(group.control.tensors, &CallTensor::written)) {
    fail(Symptom::WrongShape, {.verdict = Verdict::Accept,
                               .message = "it gives fewer results than the call has outputs"});
  } else if (reference.verdict == Verdict::Accept) {
    compare_with_reference(group);
  }
}

void CallChecker::compare_with_reference(Group& group) {
  Referee referee(*group.op, *target_, *reference_, *aten_, group.control, group.reference);
  const Ruling ruling = referee.rule(group.control, group.actual);
  group.is_in_doubt = ruling == Ruling::Undecided;
  if (ruling != Ruling::Wrong) return;
  Evidence& evidence = worded(referee.evidence());
  fail_row_major(group, symptom_of(evidence.mismatch),
                 evidence.probe ? evidence.call : group.control, evidence.actual,
                 evidence.expected);
}

void CallChecker::grade_as_wrong(Group& group, CaseRun& case_run, Symptom symptom) {
  if (is_invalid(group)) return set_aside(case_run, CallStatus::NotReached, kReadsPast);
  case_run.grade = {.checked = true,
                    .failure = {{.symptom = symptom, .call = group.op->name()}},
                    .call_status = CallStatus::Wrong};
  if (!case_run.expected.verdict) case_run.expected = group.actual;
}

void CallChecker::grade_layouts(Group& group) {
  Referee referee(*group.op, *target_, *target_, *aten_, group.control, group.actual);
  for (CaseRun& case_run : group.case_runs) {
    const Outcome& actual = case_run.actual;
    if (const auto fault = find_fault(actual)) {
      grade_as_wrong(group, case_run, fault->symptom);
    } else if (!is_answer(actual)) {
      case_run.grade.call_status = CallStatus::NotReached;
    } else if (actual.verdict == Verdict::Reject) {
      case_run.grade = {.checked = true, .call_status = CallStatus::Refused};
    } else if (const auto stray_write = find_stray_write(actual, group.actual)) {
      grade_as_wrong(group, case_run, *stray_write);
    } else if (const Ruling ruling = referee.rule(*case_run.call(), actual);
               ruling == Ruling::Wrong) {
      const Evidence& evidence = worded(referee.evidence());
      case_run.test = evidence.call;
      case_run.actual = evidence.actual;
      case_run.expected = evidence.expected;
      grade_as_wrong(group, case_run, symptom_of(evidence.mismatch));
    } else if (ruling == Ruling::Undecided || group.is_in_doubt) {
      set_aside(case_run, CallStatus::Undecided,
                "no values that were tried give a result which is clearly right or clearly wrong");
    } else {
      case_run.grade = {.checked = true, .call_status = CallStatus::Right};
    }
  }
}

// A known bug must not hide one that comes and goes, and a refusal that does so is a bug too. So
// each wrong result and each refused control is had a second time.
void CallChecker::find_intermittent(std::span<Group> groups) {
  struct Second {
    Group& group;
    CaseRun* case_run;  // Null for the control.
    Outcome outcome{};
  };
  std::deque<Second> seconds;
  std::vector<Job> jobs;
  for (Group& group : groups) {
    if (group.actual.verdict == Verdict::Reject) {
      jobs.push_back(call_job(group.control, seconds.emplace_back(group, nullptr).outcome));
    }
    for (CaseRun& case_run : group.case_runs) {
      if (case_run.grade.call_status == CallStatus::Wrong &&
          case_run.actual.verdict == Verdict::Accept &&
          case_run.grade.failure.value().symptom == Symptom::WrongElements) {
        jobs.push_back(call_job(*case_run.call(), seconds.emplace_back(group, &case_run).outcome));
      }
    }
  }
  if (!jobs.empty()) target_->run(jobs);
  for (auto& [group, case_run, outcome] : seconds) {
    if (outcome.verdict != Verdict::Accept) continue;
    if (case_run == nullptr) {
      fail_row_major(group, Symptom::Refuses, group.control, group.actual, outcome);
    } else if (outcome.call_results == case_run->actual.call_results ||
               compare_results(*group.op, *case_run->call(), outcome, case_run->expected)
                       .distance() > Distance::Suspect) {
      continue;
    }
    for (CaseRun& each : case_run != nullptr ? std::span(case_run, 1) : group.case_runs) {
      if (each.grade.failure) each.grade.failure->is_intermittent = true;
    }
  }
}

void CallChecker::run_and_grade(std::span<CaseRun> case_runs) {
  if (!description_.verdict) description_ = target_->describe();
  std::vector<Group> groups = group_by_control(case_runs);
  std::vector<Job> jobs;
  std::vector<Job> reference_jobs;
  for (Group& group : groups) {
    if (description_.operator_list.empty()) {
      group.settle(CallStatus::NotReached, Verdict::Unsupported, no_operators_cause(description_));
    } else if (!group.op->exclusion.empty()) {
      group.settle(CallStatus::NotReached, Verdict::Skipped,
                   "the operator is excluded: " + std::string(group.op->exclusion));
    } else if (const auto broken = find_broken_precondition(*group.op, group.control)) {
      group.settle(CallStatus::NotReached, Verdict::Skipped, std::string(*broken));
    } else {
      jobs.push_back(call_job(group.control, group.actual));
      if (reference_ && group.op->schema.in_aten) {
        reference_jobs.push_back(call_job(group.control, group.reference));
      }
    }
  }
  if (!reference_jobs.empty()) reference_->run(reference_jobs);
  if (!jobs.empty()) target_->run(jobs);

  jobs.clear();
  for (Group& group : groups) {
    if (!group.is_settled) grade_control(group);
    if (group.is_settled) continue;
    for (CaseRun& case_run : group.case_runs) {
      if (is_row_major(*case_run.call())) {
        case_run.actual = group.actual;
      } else {
        jobs.push_back(call_job(*case_run.call(), case_run.actual));
      }
    }
  }
  if (!jobs.empty()) target_->run(jobs);
  for (Group& group : groups) {
    if (!group.is_settled) grade_layouts(group);
    for (CaseRun& case_run : group.case_runs) {
      if (case_run.grade.checked && case_run.actual.verdict == Verdict::Accept) {
        case_run.grade.compared.add(Field::CallResults);
      }
    }
  }
  find_intermittent(groups);
}

AnyCase CallChecker::shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                            const std::function<bool()>& keep_going) {
  return shrink_call(std::get<OperatorCall>(std::move(failing)), *aten_, still_fails, keep_going);
}

std::string call_symptom(const OperatorCall& call, const Outcome& actual, const Failure& failure) {
  const std::string start = failure.is_row_major ? "even row-major, " : "";
  if (failure.symptom == Symptom::WritesOutside) {
    return start + "it writes outside " + tensor_name(call, actual.wrote_outside.value_or(0));
  }
  if (failure.symptom == Symptom::ChangesInput) {
    return start + "it changes its input " + tensor_name(call, actual.changed_input.value_or(0));
  }
  return start + (actual.verdict == Verdict::Accept ? "" : "the target ") + actual.message;
}

std::string no_operators_cause(const Outcome& description) {
  const bool says_why = !description.message.empty() && description.verdict != Verdict::Reject;
  return says_why
             ? "the target takes no operator calls: " + description.message
             : "the target takes no operator calls: pass --target executorch or --target libtorch";
}

void AnyChecker::run_and_grade(std::span<CaseRun> case_runs) {
  while (!case_runs.empty()) {
    const std::size_t kind = case_runs.front().test.index();
    const auto end = std::ranges::find_if(
        case_runs, [&](const CaseRun& other) { return other.test.index() != kind; });
    (kind == 0 ? tensors_ : calls_)->check({case_runs.begin(), end});
    case_runs = {end, case_runs.end()};
  }
}

}  // namespace layoutcheck
