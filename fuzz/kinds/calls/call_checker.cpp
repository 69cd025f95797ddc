#include "fuzz/kinds/calls/call_checker.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "fuzz/grade/mismatch.h"
#include "fuzz/kinds/calls/shrink.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/pages.h"
#include "fuzz/operators/preconditions.h"
#include "fuzz/operators/strides.h"

namespace layoutcheck {
namespace {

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
  if (std::ranges::none_of(call.tensors, may_overlap) && same_but_for_layouts(call, control)) {
    return true;
  }
  const auto has_seed = [](const CallTensor& a, const CallTensor& b) { return a.seed == b.seed; };
  return std::ranges::equal(call.tensors, control.tensors, has_seed) &&
         control_of(op, call) == control;
}

Symptom symptom_of(const Evidence& evidence) {
  return evidence.wrong.is_shape ? Symptom::WrongShape : Symptom::WrongElements;
}

// A probe that showed what the call's own values could not takes the call's place.
void show(const Evidence& evidence, CaseRun& case_run) {
  case_run.grade.wrong_result = evidence.wrong;
  if (!evidence.probe) return;
  case_run.test = evidence.probe->call;
  case_run.actual = evidence.probe->actual;
  case_run.expected = evidence.probe->expected;
}

// Keeps no results, which a case that is set aside has no use for.
void copy_answer(const Outcome& from, Outcome& to) {
  to.clear();
  to.verdict = from.verdict;
  to.message = from.message;
}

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

  // The cases are not run, so they get the answers to their control.
  void set_aside(Excuse excuse) {
    is_settled = true;
    for (CaseRun& case_run : case_runs) {
      copy_answer(actual, case_run.actual);
      if (excuse == Excuse::ReferenceRefuses) copy_answer(reference, case_run.expected);
      case_run.grade = {.call_status = CallStatus::NotReached, .excuse = excuse};
    }
  }
};

std::vector<CallChecker::Group> CallChecker::group_by_control(std::span<CaseRun> case_runs) {
  std::vector<Group> groups;
  groups.reserve(16);
  for (CaseRun& case_run : case_runs) {
    case_run.actual.verdict.reset();
    if (case_run.expected.verdict) case_run.expected.clear();
    case_run.grade = {};
    auto& call = std::get<OperatorCall>(case_run.test);
    const Operator* const op = find_operator(call.name);
    if (call.out.empty() && !op->schema.out.empty() && op->exclusion.empty()) {
      complete_call(*op, call, *aten_);
    }
    // A call that is its own control takes that outcome, so each repeat of it needs a new group.
    if (!groups.empty() && has_control(*op, call, groups.back().control) &&
        !(is_own_control(call) && call == groups.back().case_runs.back().call())) {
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

void CallChecker::fail_row_major(Group& group, Symptom symptom, const Evidence* evidence) {
  if (group.reference.verdict == Verdict::Accept && is_invalid(group)) {
    return group.set_aside(Excuse::ReadsPast);
  }
  group.is_settled = true;
  for (CaseRun& case_run : group.case_runs) {
    case_run.actual = group.actual;
    case_run.expected = group.reference;
    case_run.grade = {
        .checked = true,
        .failure = {{.symptom = symptom, .call = group.op->name(), .is_row_major = true}},
        .call_status = CallStatus::WrongRowMajor};
    if (evidence != nullptr) show(*evidence, case_run);
  }
}

void CallChecker::grade_control(Group& group) {
  const Outcome& actual = group.actual;
  const Outcome& reference = group.reference;
  if (!actual.verdict) {
    group.is_settled = true;  // The run is stopping.
  } else if (reference.verdict && reference.verdict != Verdict::Accept &&
             reference.verdict != Verdict::Unsupported) {
    group.set_aside(Excuse::ReferenceRefuses);
  } else if (actual.verdict == Verdict::Unsupported) {
    group.set_aside(Excuse::Declined);
  } else if (actual.verdict == Verdict::Reject || actual.verdict == Verdict::Skipped) {
    group.set_aside(Excuse::RefusesControl);
  } else if (const auto fault = find_fault(actual)) {
    fail_row_major(group, fault->symptom);
  } else if (resizes_an_output(group.control, actual)) {
    group.set_aside(Excuse::ResizesOutput);
  } else if (actual.wrote_outside) {
    fail_row_major(group, Symptom::WritesOutside);
  } else if (reference.verdict == Verdict::Accept && find_stray_write(actual, reference)) {
    fail_row_major(group, Symptom::ChangesInput);
  } else if (std::ssize(actual.call_results) <
             std::ranges::count_if(group.control.tensors, &CallTensor::written)) {
    fail_row_major(group, Symptom::WrongShape);
  } else if (reference.verdict == Verdict::Accept) {
    compare_with_reference(group);
  }
}

void CallChecker::compare_with_reference(Group& group) {
  Referee referee(*group.op, *target_, *reference_, *aten_, group.control, group.reference);
  const Ruling ruling = referee.rule(group.control, group.actual);
  group.is_in_doubt = ruling == Ruling::Undecided;
  if (ruling != Ruling::Wrong) return;
  fail_row_major(group, symptom_of(referee.evidence()), &referee.evidence());
}

void CallChecker::grade_as_wrong(Group& group, CaseRun& case_run, Symptom symptom,
                                 const Evidence* evidence) {
  if (is_invalid(group)) {
    case_run.grade = {.call_status = CallStatus::NotReached, .excuse = Excuse::ReadsPast};
    return;
  }
  case_run.grade = {.checked = true,
                    .failure = {{.symptom = symptom, .call = group.op->name()}},
                    .call_status = CallStatus::Wrong};
  case_run.expected = group.actual;
  if (evidence != nullptr) show(*evidence, case_run);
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
    } else if (const Ruling ruling = referee.rule(case_run.call(), actual);
               ruling == Ruling::Wrong) {
      grade_as_wrong(group, case_run, symptom_of(referee.evidence()), &referee.evidence());
    } else if (actual.read_outside) {
      // Only now, since a kernel that misreads a layout often does this too.
      grade_as_wrong(group, case_run, Symptom::ReadsOutside);
    } else if (ruling == Ruling::Undecided || group.is_in_doubt) {
      case_run.grade = {.call_status = CallStatus::Undecided, .excuse = Excuse::NoClearValues};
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
        jobs.push_back(call_job(case_run.call(), seconds.emplace_back(group, &case_run).outcome));
      }
    }
  }
  if (!jobs.empty()) target_->run(jobs);
  for (auto& [group, case_run, outcome] : seconds) {
    if (outcome.verdict != Verdict::Accept) continue;
    if (case_run == nullptr) {
      fail_row_major(group, Symptom::Refuses);
    } else if (outcome.call_results == case_run->actual.call_results ||
               compare_results(*group.op, case_run->call(), outcome, case_run->expected)
                       .distance() > Distance::Suspect) {
      continue;
    }
    for (CaseRun& each : case_run != nullptr ? std::span(case_run, 1) : group.case_runs) {
      if (each.grade.failure) each.grade.failure->is_intermittent = true;
    }
  }
}

// The results of many large calls do not fit in memory together.
void CallChecker::run_and_grade(std::span<CaseRun> case_runs) {
  constexpr std::int64_t kMostWeight = 256;
  while (!case_runs.empty()) {
    std::size_t count = 0;
    for (std::int64_t weight = 0; count < case_runs.size() && weight < kMostWeight; ++count) {
      weight += weight_of(case_runs[count].call()) - 1;
    }
    run_together(case_runs.first(count));
    for (CaseRun& case_run : case_runs.first(count)) {
      if (!case_run.grade.failure && weight_of(case_run.call()) > 1) {
        case_run.actual.call_results.clear();
      }
    }
    case_runs = case_runs.subspan(count);
  }
}

void CallChecker::run_together(std::span<CaseRun> case_runs) {
  if (!description_.verdict) {
    keep_freed_pages();
    description_ = target_->describe();
  }
  std::vector<Group> groups = group_by_control(case_runs);
  std::vector<Job> jobs;
  std::vector<Job> reference_jobs;
  for (Group& group : groups) {
    if (description_.operator_list.empty()) {
      group.actual = description_;
      group.set_aside(Excuse::NoOperators);
    } else if (!group.op->exclusion.empty()) {
      group.set_aside(Excuse::Excluded);
    } else if (find_broken_precondition(*group.op, group.control)) {
      group.set_aside(Excuse::BrokenPrecondition);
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
      if (is_own_control(case_run.call())) {
        case_run.actual = group.actual;
      } else {
        jobs.push_back(call_job(case_run.call(), case_run.actual));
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

void CallChecker::shrink(const AnyCase& failing, const ShrinkJudge& judge) {
  shrink_call(std::get<OperatorCall>(failing), *aten_, judge);
}

}  // namespace layoutcheck
