#include "fuzz/run/reduce.h"

#include <chrono>
#include <utility>

#include "fuzz/grade/mismatch.h"
#include "fuzz/protocol/stop.h"

namespace layoutcheck {
namespace {

// Only a target that hangs, or is very slow to restart, comes near this.
constexpr auto kLongestShrink = std::chrono::seconds(60);

// The call may change: that is how one bug behind many ops becomes one finding.
bool fails_like(const CaseRun& case_run, const Failure& failure) {
  const auto& found = case_run.grade.failure;
  return found && found->symptom == failure.symptom && found->reason == failure.reason &&
         (found->call.empty() || found->call == failure.call);
}

Finding finding_of(CaseRun case_run, const Failure& located, std::optional<Caveat> caveat) {
  const Failure failure = case_run.grade.failure.value_or(located);
  return {.signature = signature_of(failure, case_run.test),
          .case_run = std::move(case_run),
          .failure = failure,
          .caveat = caveat};
}

// With `is_fresh`, each attempt gets a new process.
Finding shrunk(Checker& checker, CaseRun failing, const Failure& located,
               const Reduction& reduction, bool is_fresh) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestShrink;
  const auto keep_going = [&] {
    return may_shrink() && std::chrono::steady_clock::now() < deadline;
  };
  const auto still_fails = [&](const AnyCase& candidate) {
    if (!reduction.allows(candidate)) return false;
    CaseRun attempt = is_fresh ? check_alone(checker, candidate) : checker.check_one(candidate);
    if (!fails_like(attempt, located)) return false;
    failing = std::move(attempt);
    return true;
  };
  checker.shrink(failing.test, still_fails, keep_going);
  return finding_of(std::move(failing), located,
                    keep_going() ? std::nullopt : std::optional(Caveat::NotShrunk));
}

}  // namespace

CaseRun check_alone(Checker& checker, const AnyCase& test, bool lists_elements) {
  checker.restart();
  return checker.check_one(test, lists_elements);
}

Needs needs_of(Checker& checker, const Finding& finding) {
  const Failure& failure = finding.failure;
  // Each run of a hang is slow, and wrong elements can be right by chance in another dtype.
  if (finding.case_run.call() != nullptr || finding.caveat || failure.reason ||
      failure.symptom == Symptom::Hang || failure.symptom == Symptom::WrongElements) {
    return {};
  }
  return find_needs(finding.case_run.tensor_case(), [&](const Case& changed) {
    const Grade grade = may_shrink() ? checker.check_one(changed).grade : Grade{};
    return grade.checked && !grade.failure;
  });
}

std::optional<Finding> reduce_call(Checker& checker, const AnyCase& example,
                                   const Reduction& reduction) {
  const auto failure = check_alone(checker, example).grade.failure;
  if (!failure) return std::nullopt;
  // Each is run twice, as the result may not be repeatable.
  Finding first = finding_of(check_alone(checker, example), *failure, std::nullopt);
  if (!fails_like(first.case_run, *failure)) return std::nullopt;
  if (reduction.is_repeat(first)) return first;
  Finding smallest = shrunk(checker, first.case_run, *failure, reduction, false);
  first.caveat = smallest.caveat;
  for (int run = 0; run < 2; ++run) {
    if (!fails_like(check_alone(checker, smallest.case_run.test), *failure)) return first;
  }
  return smallest;
}

Finding reduce(Checker& checker, AnyCase example, const Failure& located,
               const Reduction& reduction) {
  std::get<Case>(example).then.resize(located.steps);
  if (located.symptom == Symptom::Hang && !may_shrink()) {
    return finding_of({.test = example}, located, Caveat::NotShrunk);
  }

  CaseRun first = checker.check_one(example);
  if (!first.grade.failure) first = check_alone(checker, example);
  const auto unreproduced = [&](CaseRun passing) {
    const bool was_run = passing.actual.verdict.has_value();
    return finding_of(std::move(passing), located,
                      was_run ? Caveat::NeedsEarlierCases : Caveat::NotShrunk);
  };
  if (!first.grade.failure) return unreproduced(std::move(first));

  Finding smallest = shrunk(checker, std::move(first), located, reduction, false);
  // A crash or a hang has already been confirmed in a new process.
  if (find_fault(smallest.case_run.actual) || reduction.is_repeat(smallest)) return smallest;
  CaseRun alone = check_alone(checker, smallest.case_run.test, true);
  if (!alone.grade.failure) alone = check_alone(checker, smallest.case_run.test);
  if (!alone.actual.verdict) return smallest;
  if (alone.grade.failure) return finding_of(std::move(alone), located, smallest.caveat);

  // The shrinker has followed a failure that rests on the target's state.
  alone = check_alone(checker, example);
  if (!alone.grade.failure) return unreproduced(std::move(alone));
  return shrunk(checker, std::move(alone), located, reduction, true);
}

}  // namespace layoutcheck
