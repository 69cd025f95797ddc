#include "fuzz/run/call_checker.h"

#include <algorithm>
#include <ranges>

#include "fuzz/grade/mismatch.h"
#include "fuzz/operators/ambiguity.h"
#include "fuzz/operators/compare.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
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

// For a call that can be called neither right nor wrong.
void leave_in_doubt(CaseRun& case_run, const char* why) {
  case_run.actual = {.verdict = Verdict::Skipped, .message = why};
  case_run.grade.call_status = CallStatus::NotReached;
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
  std::vector<Outcome> nudged{};
  std::optional<bool> reads_past_tensors{};
  bool is_settled = false;
  bool shows_nothing = false;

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
    if (!groups.empty() && has_control(*op, call, groups.back().control)) {
      groups.back().case_runs = {groups.back().case_runs.data(), &case_run + 1};
    } else {
      groups.push_back({op, control_of(*op, call), {&case_run, 1}});
    }
  }
  return groups;
}

// They are run only once a result differs, which is rare.
std::span<const Outcome> CallChecker::nudged_outcomes(Group& group) {
  if (group.nudged.empty()) {
    for (const int direction : {1, -1}) {
      group.nudged.push_back(target_->run_call(nudged_call(group.control, direction)));
    }
  }
  return group.nudged;
}

// Such a call has no right result, though the operator accepts it.
bool CallChecker::reads_past_tensors(Group& group) {
  if (!group.reads_past_tensors) {
    OperatorCall refilled = group.control;
    refilled.filler = kOtherFiller;
    const Outcome outcome = target_->run_call(refilled);
    group.reads_past_tensors = outcome.verdict != Verdict::Accept || outcome.wrote_outside ||
                               depends_on_filler(group.actual, outcome);
  }
  return *group.reads_past_tensors;
}

// A difference that rounding explains moves with the inputs, or goes away when they are nudged.
// Gives each call's difference that does neither.
std::vector<std::optional<ResultMismatch>> CallChecker::find_wrong_results(
    Group& group, std::span<CaseRun* const> differing) {
  const auto nudged = nudged_outcomes(group);
  std::vector<std::optional<ResultMismatch>> mismatches;
  std::vector<OperatorCall> calls(differing.size());
  std::vector<Outcome> outcomes(differing.size());
  std::vector<Job> jobs;
  for (auto [case_run, call, outcome] : std::views::zip(differing, calls, outcomes)) {
    mismatches.push_back(
        compare_results(*group.op, group.control, case_run->actual, group.actual, nudged));
    if (!mismatches.back()) continue;
    call = nudged_call(*case_run->call(), 1);
    jobs.push_back(call_job(call, outcome));
  }
  target_->run(jobs);
  for (auto [mismatch, outcome] : std::views::zip(mismatches, outcomes)) {
    if (mismatch && !compare_results(*group.op, group.control, outcome, nudged[0])) {
      mismatch.reset();
    }
  }
  return mismatches;
}

void CallChecker::grade_control(Group& group) {
  const Outcome& actual = group.actual;
  const Outcome& reference = group.reference;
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
  } else if (find_fault(actual)) {
    group.settle(CallStatus::WrongRowMajor, Verdict::Skipped,
                 "even row-major, the target " + describe(actual));
  } else if (resizes_an_output(group.control, actual)) {
    group.settle(CallStatus::NotReached, Verdict::Skipped,
                 "an output does not have the sizes of the result");
  } else if (actual.wrote_outside ||
             (reference.verdict == Verdict::Accept && find_stray_write(actual, reference))) {
    group.settle(CallStatus::WrongRowMajor, Verdict::Skipped,
                 "even row-major, it writes where it must not");
  } else if (std::ssize(actual.call_results) <
             std::ranges::count_if(group.control.tensors, &CallTensor::written)) {
    group.settle(CallStatus::WrongRowMajor, Verdict::Skipped,
                 "even row-major, it gives fewer results than the call has outputs");
  } else if (reference.verdict == Verdict::Accept) {
    compare_with_reference(group);
  }
  group.shows_nothing = !group.is_settled && shows_nothing(actual);
}

void CallChecker::compare_with_reference(Group& group) {
  const auto mismatch = compare_results(*group.op, group.control, group.actual, group.reference);
  if (!mismatch) return;
  // The nudged calls ran on the target, so here its result is the one that has leeway.
  const Outcome& of_aten = group.reference;
  const Outcome& of_target = group.actual;
  if (!mismatch->is_unwritten &&
      !compare_results(*group.op, group.control, of_aten, of_target, nudged_outcomes(group))) {
    return;
  }
  if (reads_past_tensors(group)) {
    group.settle(CallStatus::NotReached, Verdict::Skipped, kReadsPast);
  } else {
    group.settle(CallStatus::WrongRowMajor, Verdict::Skipped,
                 "even row-major, " +
                     describe_mismatch(group.control, group.actual, group.reference, *mismatch));
  }
}

void CallChecker::grade_as_wrong(Group& group, CaseRun& case_run, Symptom symptom) {
  if (reads_past_tensors(group)) return leave_in_doubt(case_run, kReadsPast);
  case_run.grade = {.checked = true,
                    .failure = {{.symptom = symptom, .call = group.op->name()}},
                    .call_status = CallStatus::Wrong};
  case_run.expected = group.actual;
}

void CallChecker::grade_layouts(Group& group) {
  std::vector<CaseRun*> differing;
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
    } else if (compare_results(*group.op, group.control, actual, group.actual)) {
      differing.push_back(&case_run);
    } else if (group.shows_nothing) {
      leave_in_doubt(case_run, "even row-major, every number of the result is NaN or unwritten");
    } else if (differs_widely(actual, group.actual)) {
      leave_in_doubt(case_run, "the result differs, but rounding in this dtype could explain that");
    } else if (is_reordered(actual, group.actual)) {
      leave_in_doubt(
          case_run,
          "the numbers are in another order, but too close together to tell from rounding");
    } else {
      case_run.grade = {.checked = true, .call_status = CallStatus::Right};
    }
  }
  if (differing.empty()) return;
  for (const auto& [case_run, mismatch] :
       std::views::zip(differing, find_wrong_results(group, differing))) {
    if (!mismatch) {
      leave_in_doubt(*case_run, "the result differs, but so it does when the inputs are nudged");
      continue;
    }
    case_run->actual.message =
        describe_mismatch(group.control, case_run->actual, group.actual, *mismatch);
    grade_as_wrong(group, *case_run,
                   mismatch->number ? Symptom::WrongElements : Symptom::WrongShape);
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
    } else if (const auto ambiguity = find_ambiguity(*group.op, group.control)) {
      group.settle(CallStatus::NotReached, Verdict::Skipped, std::string(*ambiguity));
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
    if (group.is_settled) continue;
    grade_layouts(group);
    for (CaseRun& case_run : group.case_runs) {
      if (case_run.grade.checked && case_run.actual.verdict == Verdict::Accept) {
        case_run.grade.compared.add(Field::CallResults);
      }
    }
  }
}

AnyCase CallChecker::shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                            const std::function<bool()>& keep_going) {
  return shrink_call(std::get<OperatorCall>(std::move(failing)), *aten_, still_fails, keep_going);
}

std::string call_symptom(const OperatorCall& call, const Outcome& actual, Symptom symptom) {
  if (symptom == Symptom::WritesOutside) {
    return "it writes outside " + tensor_name(call, actual.wrote_outside.value_or(0));
  }
  if (symptom == Symptom::ChangesInput) {
    return "it changes its input " + tensor_name(call, actual.changed_input.value_or(0));
  }
  return (actual.verdict == Verdict::Accept ? "" : "the target ") + actual.message;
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
