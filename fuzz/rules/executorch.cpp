#include "fuzz/rules/executorch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace layoutcheck {
namespace {

bool has_step(const Step& step, Profile profile) {
  return spec_of(step.op).rule < (profile == Profile::Aten ? StepRule::To : StepRule::Copy);
}

// Its parameters have narrower types than a case's lists.
bool can_be_passed(const auto& call, Profile profile) {
  const auto holds = [&](std::int64_t value) { return limits_of(profile).holds(value); };
  return std::ranges::all_of(call.sizes, holds) && std::ranges::all_of(call.strides, holds) &&
         std::ranges::all_of(call.dim_order, std::in_range<std::uint8_t, std::int64_t>);
}

// The check that the rules make here and ExecuTorch lacks, as docs/defects.md lists them.
std::optional<std::string_view> missing_check(const Case& test, const Outcome& refusal,
                                              const RulesTrace& trace) {
  if (trace.refused_values && test.op == Op::Randint && refusal.reason == Reason::ValueRange) {
    return "the range";
  }
  if (refusal.reason == Reason::NumelOverflow) return "that the element count fits";
  if (refusal.reason == Reason::NbytesOverflow) return "that the byte count fits";
  return std::nullopt;
}

// Where the real ATen mode departs from the rules of profile aten, as docs/executorch.md lists it.
std::optional<std::string_view> aten_mode_departure(const Case& test, const Outcome& outcome,
                                                    const RulesTrace& trace) {
  const auto last_call = outcome.step.value_or(std::ssize(test.then));
  if (std::ranges::contains(test.then | std::views::take(last_call), StepOp::Resize, &Step::op)) {
    return "its resize checks only the rank, and always gives row-major strides";
  }
  if (last_call > 0) return "it keeps no dim order, so its steps may differ from these";
  if (outcome.reason == Reason::NegativeSize && test.sizes.contains(0)) {
    return "it may accept a negative size beside a 0";
  }
  if (trace.first_wrap) return "it replaces a stride that has overflowed";
  return std::nullopt;
}

std::string describe_refusal(const Case& test, const Outcome& refusal, const RulesTrace& trace) {
  const std::int64_t step = refusal.step.value_or(0);
  const std::string_view reason = refusal.reason ? name_of(*refusal.reason) : "";
  const std::string caller = step == 0 ? "its factory" : fmt::format("step {}", step);
  if (step > 0 && test.then[step - 1].op == StepOp::Resize) {
    return fmt::format("{} returns an error: {}", caller, reason);
  }
  if (refusal.reason == Reason::StrideMismatch) {
    return fmt::format("{} aborts: \"invalid strides for dim {}\"", caller, trace.mismatched_dim);
  }
  return fmt::format("{} aborts: {}", caller, reason);
}

}  // namespace

ExecuTorchBehaviour executorch_behaviour(Case test, reference::PyTorch& pytorch, Rules& rules) {
  const auto lacks = [](std::string sentence) {
    return ExecuTorchBehaviour{{.verdict = Verdict::Unsupported}, std::move(sentence)};
  };
  const bool loses_length = borrows_buffer(test.op) && test.buffer_bytes;
  if (borrows_buffer(test.op)) {
    test.op = Op::FromBlob;
    test.buffer_bytes.reset();
    test.storage_offset = 0;
  }
  if (!can_be_passed(test, test.profile)) return lacks("its factory cannot be given this value");
  const auto cut = std::ranges::find_if_not(test.then, [&](const Step& step) {
    return has_step(step, test.profile) && can_be_passed(step, test.profile);
  });
  const std::optional<Step> not_made = cut == test.then.end() ? std::nullopt : std::optional(*cut);
  test.then.erase(cut, test.then.end());

  Outcome outcome;
  const RulesTrace& trace = rules.run(test, pytorch.run(test, DataUse::None).op, DataUse::None,
                                      {.accepts_lossy_values = true}, outcome);
  if (test.profile == Profile::Aten) {
    if (const auto departure = aten_mode_departure(test, outcome, trace)) {
      return {{}, fmt::format("in ATen mode {}", *departure)};
    }
    outcome.dim_order.reset();
  }
  if (outcome.verdict == Verdict::Reject) {
    if (const auto check = missing_check(test, outcome, trace)) {
      return {{}, fmt::format("it may not check {}, which is a known defect", *check)};
    }
    return {outcome, describe_refusal(test, outcome, trace)};
  }
  if (not_made) {
    return lacks(fmt::format(
        fmt::runtime(has_step(*not_made, test.profile) ? "its {} cannot be given this value"
                                                       : "it has no {} step"),
        not_made->op));
  }
  outcome.range.reset();
  return {outcome,
          fmt::format("{} accepts, with {}{} {}{}", test.then.empty() ? "its factory" : "it",
                      outcome.dim_order ? fmt::format("dim order {} and ", *outcome.dim_order) : "",
                      trace.first_wrap ? "the strides wrapped to" : "strides",
                      outcome.strides.value(), loses_length ? ", and never sees the length" : "")};
}

}  // namespace layoutcheck
