#include "fuzz/operators/call_generator.h"

#include <algorithm>
#include <ranges>

#include "fuzz/operators/layouts.h"
#include "fuzz/operators/random_layouts.h"
#include "fuzz/operators/valid_calls.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Each turn of an operator has one large call: the first of these whose period divides the turn.
// A larger one is rarer by about what it costs, so each size keeps a steady share of the time.
struct SizeClass {
  std::int64_t work;
  std::uint64_t period;
};
constexpr auto kSizeClasses = std::to_array<SizeClass>({{1 << 22, 8192},
                                                        {1 << 21, 2048},
                                                        {1 << 19, 256},
                                                        {1 << 17, 16},
                                                        {1 << 15, 4},
                                                        {1 << 13, 2},
                                                        {1 << 12, 1}});
constexpr std::size_t kLayoutsOfLargeCall = 3;

// How often a call has a dtype, or a layout, that the survey saw refused.
constexpr std::size_t kProbePercent = 10;
constexpr std::size_t kSpecialValuesPercent = 15;
constexpr std::size_t kFencePercent = 25;

std::int64_t work_in_turn(std::uint64_t turn) {
  const auto is_due = [&](const SizeClass& each) { return turn % each.period == 0; };
  return std::ranges::find_if(kSizeClasses, is_due)->work;
}

// Guard bytes already show a write past an output.
void fence_inputs(OperatorCall& call) {
  for (CallTensor& tensor : call.tensors) tensor.is_fenced = !tensor.written;
}

}  // namespace

CallGenerator::CallGenerator(CallPlan plan, std::shared_ptr<Target> aten)
    : plan_(std::move(plan)), aten_(std::move(aten)), turns_(plan_.operators) {
  // Each hint is another use of an operator, often with another kernel, so it adds a turn.
  for (const Operator* const op : plan_.operators) {
    if (op->hints.size() > 1) turns_.insert(turns_.end(), op->hints.size() - 1, op);
  }
}

bool CallGenerator::is_worth_sending(Part& part, const OperatorCall& call) const {
  const Survey& survey = plan_.survey;
  if (survey.refuses_dtypes(*part.op, call) && !part.random.percent(kProbePercent)) return false;
  // At other ranks, such a kernel can only be compared row-major.
  const bool is_other_rank = survey.takes_only_channels_last(*part.op) && !call.tensors.empty() &&
                             channels_last_order(call.tensors[0].sizes.size()).empty();
  return !is_other_rank || !part.random.percent(70);
}

std::optional<OperatorCall> CallGenerator::draw_control(Part& part) {
  constexpr int kAttempts = 16;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    OperatorCall call = draw_small_call(part.random, *part.op, plan_.profile);
    if (is_worth_sending(part, call) && is_valid(*part.op, call, *aten_)) return call;
  }
  return std::nullopt;
}

// No case comes twice, so a call that has few layouts, or whose kernel takes few, has few cases.
void CallGenerator::add_cases(Part& part, OperatorCall control, std::size_t most) const {
  Random& random = part.random;
  std::vector<OperatorCall>& cases = part.cases;
  const Operator& op = *part.op;
  const bool is_plain = plan_.is_plain;
  if (!is_plain && random.percent(kSpecialValuesPercent)) draw_special_values(random, op, control);
  const std::size_t first = cases.size();
  const std::size_t end = std::min<std::size_t>(first + most, part.size);
  bool may_probe = random.percent(kProbePercent);
  constexpr int kMostMisses = 7;
  OperatorCall call;
  for (int draw = 0, misses = 0; misses < kMostMisses; ++draw) {
    if (cases.size() + (is_plain ? 0 : 1) >= end) break;
    call = control;
    is_plain ? draw_layouts(random, call) : draw_nth_layouts(random, draw, call);
    match_dim_order_argument(op, call);
    if (is_row_major(call) || std::ranges::contains(cases | std::views::drop(first), call) ||
        (plan_.survey.refuses_layouts(op, call) && !std::exchange(may_probe, false)) ||
        // Gaps make a buffer longer, and a file cannot hold every length.
        (weight_of(call) > 1 && !is_well_formed(call))) {
      ++misses;
    } else {
      cases.push_back(call);
      misses = 0;
    }
  }
  if (is_plain) {
    if (cases.size() == first) cases.push_back(std::move(control));
    return;
  }
  // The control has one thread and no fence, so this case too has something to differ from.
  fence_inputs(cases.emplace_back(std::move(control)));
  for (OperatorCall& each : cases | std::views::drop(first)) {
    if (random.percent(kFencePercent)) fence_inputs(each);
    if (weight_of(each) > 1 && !op.has(Fact::HasManyAnswers)) {
      each.threads = random.one_of({2, 3, 4});
    }
  }
}

void CallGenerator::add_small_cases(Part& part) {
  constexpr int kMostMisses = 400;
  for (int misses = 0; misses < kMostMisses; ++misses) {
    if (auto control = draw_control(part)) {
      // ExecuTorch has so few layouts that new arguments are the better buy.
      return add_cases(part, std::move(*control), plan_.profile == Profile::PyTorch ? 32 : 10);
    }
    part.op = part.random.pick(turns_);
  }
  throw CannotRun("no random arguments were valid for these operators");
}

void CallGenerator::add_large_cases(Part& part) {
  // Each operator starts at a turn of its own, so that the largest calls do not all come at once.
  const std::uint64_t turn =
      (part.group / turns_.size()) + Random(plan_.seed, part.group % turns_.size()).bits();
  const auto is_wanted = [&](const OperatorCall& call) {
    // Large calls are few, and most fast paths are for float32.
    const bool has_float32 =
        std::ranges::contains(call.tensors, ScalarType::Float, &CallTensor::dtype);
    return (has_float32 || part.random.percent(50)) && is_worth_sending(part, call);
  };
  if (auto large = draw_large_call(part.random, *part.op, plan_.profile, work_in_turn(turn), *aten_,
                                   is_wanted)) {
    add_cases(part, std::move(*large), part.size);
  }
}

void CallGenerator::make(std::uint64_t index, OperatorCall& call) {
  const std::uint64_t group = index / plan_.group_size();
  const std::size_t small_count = plan_.group_size() - (plan_.is_plain ? 0 : kLayoutsOfLargeCall);
  const bool is_large = index % plan_.group_size() >= small_count;
  const std::size_t position = (index % plan_.group_size()) - (is_large ? small_count : 0);
  Part& part = is_large ? large_ : small_;
  if (part.group != group) {
    part = {group, is_large ? kLayoutsOfLargeCall : small_count,
            Random(~plan_.seed, (2 * group) + (is_large ? 1 : 0)), turns_[group % turns_.size()]};
    if (is_large) add_large_cases(part);
  }
  while (part.cases.size() <= position) add_small_cases(part);
  call = part.cases[position];
}

}  // namespace layoutcheck
