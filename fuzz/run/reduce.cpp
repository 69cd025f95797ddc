#include "fuzz/run/reduce.h"

#include <algorithm>
#include <utility>

#include "fuzz/grade/mismatch.h"
#include "fuzz/run/sequence.h"

namespace layoutcheck {
namespace {

// The call of a tensor case may change: that is how one bug behind many ops becomes one finding.
bool fails_like(const CaseRun& case_run, const CaseRun& other) {
  return case_run.grade.failure && case_run.grade.failure->same_way_as(other.grade.failure.value());
}

// With `is_fresh`, each attempt gets a new process.
Finding shrunk(Checker& checker, CaseRun failing, bool is_fresh,
               const std::function<bool(const CaseRun&)>& keep_going) {
  const auto still_fails = [&](const AnyCase& candidate) {
    CaseRun attempt = is_fresh ? check_alone(checker, candidate) : checker.check_one(candidate);
    if (!fails_like(attempt, failing)) return false;
    failing = std::move(attempt);
    return true;
  };
  const auto which_fail = [&](std::span<const AnyCase> candidates) {
    std::vector<CaseRun> attempts;
    attempts.reserve(candidates.size());
    for (const AnyCase& test : candidates) {
      attempts.push_back({.test = test, .may_pack = !is_fresh});
    }
    checker.check(attempts);
    std::vector<bool> fails(attempts.size());
    for (std::size_t i = attempts.size(); i-- > 0;) {
      fails[i] = fails_like(attempts[i], failing);
      if (fails[i]) failing = attempts[i];
    }
    return fails;
  };
  checker.shrink(failing.test, {still_fails, [&] { return keep_going(failing); }, which_fail});
  Finding finding = finding_of(failing);
  if (!keep_going(failing)) finding.caveat = Caveat::NotShrunk;
  return finding;
}

}  // namespace

std::optional<CaseRun> confirm(Checker& checker, const AnyCase& test) {
  CaseRun first = check_alone(checker, test);
  if (!first.grade.failure) return std::nullopt;
  // A crash or a hang costs a new process, and has been seen in two already. Other runs are cheap,
  // and a failure that comes by chance seldom comes this many times in a row.
  const bool is_fault = find_fault(first.actual).has_value();
  if (first.grade.failure->symptom == Symptom::Hang || kind_of(test).is_slow()) return first;
  const std::size_t repeats = std::max<std::size_t>(24 / kind_of(test).weight(test), 2);
  for (int process = 0; process < (is_fault ? 4 : 1); ++process) {
    if (is_fault) checker.restart();
    std::vector<CaseRun> again(is_fault ? 1 : repeats, {.test = test});
    checker.check(again);
    const auto passes = [](const CaseRun& case_run) {
      return case_run.verdict() && !case_run.grade.failure;
    };
    if (std::ranges::any_of(again, passes)) return std::nullopt;
  }
  return first;
}

Finding reduce(Checker& checker, const CaseRun& confirmed,
               const std::function<bool(const CaseRun&)>& keep_going) {
  for (const bool is_fresh : {false, true}) {
    Finding smallest = shrunk(checker, confirmed, is_fresh, keep_going);
    const AnyCase& test = smallest.case_run.test;
    if (test == confirmed.test && smallest.failure.symptom == Symptom::Hang) return smallest;
    if (kind_of(test).is_slow()) {
      // It was cut short at a cause that has been confirmed already, or by a signal.
      if (smallest.caveat) return smallest;
      CaseRun alone = check_alone(checker, test, true);
      if (fails_like(alone, confirmed)) return finding_of(std::move(alone));
      continue;
    }
    const auto alone = confirm(checker, test);
    // If not, the shrinker has followed a failure that rests on the target's state.
    if (!alone || !fails_like(*alone, confirmed)) continue;
    // With its elements, a report can show the first wrong one.
    const CaseRun listed = find_fault(alone->actual) ? *alone : checker.check_one(test, true);
    smallest.case_run = fails_like(listed, confirmed) ? listed : *alone;
    smallest.failure = smallest.case_run.grade.failure.value();
    return smallest;
  }
  Finding whole = finding_of(confirmed);
  whole.caveat = Caveat::NotShrunk;
  return whole;
}

}  // namespace layoutcheck
