#include "fuzz/compare/referee.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

constexpr std::uint64_t kNudges = 4;

bool all_numbers(const Outcome& outcome, const auto& holds) {
  return std::ranges::all_of(outcome.call_results, [&](const CallResult& result) {
    return std::ranges::all_of(numbers_in(result.data, result.dtype), holds);
  });
}

// From small integers, such results come with no rounding in any dtype.
bool has_small_integers_only(const Outcome& outcome) {
  return all_numbers(outcome, [](double number) {
    return std::abs(number) <= 128 && number == std::trunc(number);
  });
}

}  // namespace

const Outcome& Referee::trusted_outcome(const OperatorCall& control) {
  for (const auto& [call, outcome] : trusted_outcomes_) {
    if (call == control) return outcome;
  }
  return trusted_outcomes_.emplace_back(control, trusted_.run_call(control)).second;
}

// The nudged calls are run only once a result is not near, which is rare.
ResultMismatch Referee::measure(const OperatorCall& call, const Outcome& actual,
                                const OperatorCall& control, const Outcome& expected) {
  ResultMismatch mismatch = compare_results(op_, control, actual, expected);
  if (mismatch.distance() <= Distance::Suspect || is_exact(op_, control) ||
      epsilon_of(control) == 0) {
    return mismatch;
  }
  auto nudged = std::ranges::find_if(nudged_outcomes_,
                                     [&](const auto& entry) { return entry.first == control; });
  if (nudged == nudged_outcomes_.end()) {
    std::vector<OperatorCall> calls(kNudges);
    std::vector<Job> jobs;
    nudged = nudged_outcomes_.emplace(nudged, control, kNudges);
    jobs.reserve(kNudges);
    for (std::uint64_t draw = 0; draw < kNudges; ++draw) {
      jobs.push_back(call_job(calls[draw] = nudged_call(control, draw), nudged->second[draw]));
    }
    trusted_.run(jobs);
  }
  mismatch = compare_results(op_, control, actual, expected, nudged->second);
  // Once one layout is shown to be wrong, the values are not on a knife's edge for the others.
  const bool is_proven = evidence_ && !evidence_->probe && &control == &control_;
  if (mismatch.distance() == Distance::Far && !is_proven) {
    const Outcome again = tested_.run_call(nudged_call(call, 0));
    const bool goes_away =
        again.verdict == Verdict::Accept &&
        compare_results(op_, control, again, nudged->second[0]).distance() < Distance::Far;
    // If it also goes away with no nudge, the kernel does not always give the same result.
    if (goes_away && tested_.run_call(call).call_results == actual.call_results) {
      mismatch.deviation.distance = Distance::Sensitive;
    }
  }
  return mismatch;
}

Ruling Referee::rule_by_probes(const OperatorCall& call, Distance own) {
  // A narrow dtype may have code of its own, which a wider one says nothing of. The wider one can
  // then only show that a tie, or a difference as small as rounding, is no misplaced element.
  bool may_trust_wider =
      !is_narrow(epsilon_of(call)) || own <= Distance::Rounding || op_.has(Fact::PicksAmongTies);
  bool wider_is_right = false;
  for (const Probe probe : kAll<Probe>) {
    const auto other = probe_of(probe, op_, call, aten_);
    if (!other || *other == call) continue;
    const OperatorCall control = control_of(op_, *other);
    const Outcome& expected = trusted_outcome(control);
    if (expected.verdict != Verdict::Accept || shows_nothing(expected)) continue;
    const Outcome actual = tested_.run_call(*other);
    if (actual.verdict != Verdict::Accept) continue;

    ResultMismatch mismatch = measure(*other, actual, control, expected);
    if (probe == Probe::SmallIntegers && mismatch.distance() > Distance::Suspect &&
        op_.has(Fact::OnlyAddsAndMultiplies) && has_small_integers_only(expected)) {
      mismatch.deviation = {Distance::Far, mismatch.deviation.number};
    }
    if (mismatch.distance() == Distance::Far) {
      evidence_ = {mismatch.place(name_of(probe)), {{*other, actual, expected}}};
      return Ruling::Wrong;
    }
    const bool agrees = mismatch.distance() <= Distance::Suspect &&
                        !all_numbers(expected, [](double number) { return number == 0; });
    if (probe == Probe::WiderDtype) {
      wider_is_right = agrees;
    } else if (agrees) {
      return Ruling::Right;
    } else {
      may_trust_wider |= mismatch.distance() == Distance::Rounding;
    }
    if (wider_is_right && may_trust_wider) return Ruling::Right;
  }
  return Ruling::Undecided;
}

// Some of PyTorch's own kernels compute in 16 bits, and another library may be the more exact.
bool Referee::agrees_with_float32(const Outcome& actual) {
  const auto wide = widened_call(op_, control_, aten_);
  if (!wide) return false;
  Outcome exact = aten_.run_call(*wide);
  if (exact.verdict != Verdict::Accept) return false;
  for (auto [result, own] : std::views::zip(exact.call_results, expected_.call_results)) {
    if (result.dtype == own.dtype) continue;
    pack_elements({.sizes = result.sizes,
                   .dtype = own.dtype,
                   .elements = numbers_in(result.data, result.dtype)},
                  result.data);
    result.dtype = own.dtype;
  }
  return compare_results(op_, control_, actual, exact).distance() == Distance::Close;
}

Ruling Referee::rule(const OperatorCall& call, const Outcome& actual) {
  if (!shows_nothing_ && (actual.call_results == expected_.call_results ||
                          std::ranges::contains(right_results_, actual.call_results))) {
    return Ruling::Right;
  }
  const ResultMismatch mismatch = measure(call, actual, control_, expected_);
  if (mismatch.distance() == Distance::Far) {
    // A kernel that computes in 16 bits throughout is now and then this far off. A bug is so again
    // with other values.
    const bool may_be_chance = mismatch.deviation.is_slight && is_narrow(epsilon_of(call)) &&
                               !op_.schema.is_pointwise && !is_exact(op_, call);
    if (may_be_chance && rule_by_probes(call, Distance::Sensitive) == Ruling::Right) {
      return Ruling::Right;
    }
    // One library must agree with itself in every layout, whichever of them is the more exact.
    if (&tested_ != &trusted_ && is_narrow(epsilon_of(call)) && agrees_with_float32(actual)) {
      return Ruling::Right;
    }
    evidence_ = {mismatch.place()};
    return Ruling::Wrong;
  }
  const Ruling ruling = mismatch.distance() == Distance::Close && !shows_nothing_
                            ? Ruling::Right
                            : rule_by_probes(call, mismatch.distance());
  if (ruling == Ruling::Right) right_results_.push_back(actual.call_results);
  return ruling;
}

}  // namespace layoutcheck
