#include "fuzz/models/output_judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kFirstDraws = 3;
// A few draws can miss a near tie, so a difference that one could explain gets more.
constexpr std::size_t kMostDraws = 12;

bool has_shape_of(const TensorFile& a, const TensorFile& b) {
  return a.sizes == b.sizes && a.dtype == b.dtype;
}

InstructionResult wrong(std::string cause) {
  return {.result = ModelResult::Wrong, .causes = {std::move(cause)}};
}

void keep_worse(InstructionResult& known, InstructionResult other) {
  if (other.result > known.result) known = std::move(other);
}

}  // namespace

const TensorFile* OutputJudge::find(const ExpectedCalls& calls, const Slot& slot) {
  const ExpectedCall& call = calls.at(slot.call);
  if (slot.buffer.empty()) {
    return slot.output < call.outputs.size() ? &call.outputs[slot.output] : nullptr;
  }
  const auto name = std::ranges::find(call.buffer_names, slot.buffer);
  return name == call.buffer_names.end() ? nullptr
                                         : &call.buffers[name - call.buffer_names.begin()];
}

std::vector<CallResult> OutputJudge::nudged_like(const Slot& slot, const CallResult& expected,
                                                 std::size_t draws) {
  while (nudged_.size() < draws) {
    nudged_.push_back(settings_.run_nudged(static_cast<int>(nudged_.size()) + 1));
  }
  std::vector<CallResult> found;
  for (const ExpectedCalls& calls : std::span(nudged_).first(draws)) {
    const TensorFile* const file = find(calls, slot);
    if (file != nullptr && file->sizes == expected.sizes) {
      found.push_back(read_tensor(settings_.folder, *file));
    }
  }
  return found;
}

InstructionResult OutputJudge::judge_tensor(const TensorFile& file, const Slot& slot) {
  const TensorFile& wanted = *find(expected_, slot);
  const std::string start = fmt::format(
      "{}, {}", settings_.labels[slot.call],
      slot.buffer.empty() ? fmt::format("output {}", slot.output) : "the buffer " + slot.buffer);
  if (!has_shape_of(file, wanted)) {
    return wrong(fmt::format("{} is {}{}, and {} is {}{}", start, file.dtype, file.sizes,
                             settings_.whose, wanted.dtype, wanted.sizes));
  }
  const CallResult actual = read_tensor(settings_.folder, file);
  const CallResult expected = read_tensor(settings_.folder, wanted);
  Deviation deviation = compare_output(actual, expected, {});
  const double epsilon = epsilon_of(expected.dtype);
  // A deep model's labels may change wherever two scores are near, so only floats are held to this.
  const auto rule_on_floats = [&](std::span<const CallResult> nudged) {
    return epsilon > 0 ? rule_on_numbers(actual, expected, nudged, epsilon) : OutputRuling{};
  };
  const Distance plain_rounding = is_narrow(epsilon) ? Distance::Close : Distance::Rounding;
  if (actual == expected ||
      (deviation.distance <= plain_rounding && rule_on_floats({}).ruling == Ruling::Right)) {
    return {};
  }
  std::vector<CallResult> nudged;
  if (settings_.run_nudged) {
    nudged = nudged_like(slot, expected, kFirstDraws);
    deviation = compare_output(actual, expected, nudged);
    if (deviation.distance == Distance::Far ? deviation.is_local || settings_.is_quantized
                                            : rule_on_floats(nudged).ruling != Ruling::Right) {
      nudged = nudged_like(slot, expected, kMostDraws);
      deviation = compare_output(actual, expected, nudged);
    }
  }
  bool is_certain = !nudged.empty() || !deviation.is_slight;
  if (deviation.distance < Distance::Far) {
    const OutputRuling ruled = rule_on_floats(nudged);
    if (ruled.ruling == Ruling::Right) return {};
    deviation.number = ruled.number;
    is_certain = !nudged.empty() && ruled.ruling == Ruling::Wrong;
  }
  const std::string cause = fmt::format("{} differs from {}: {}", start, settings_.whose,
                                        difference_text(actual, expected, deviation));
  if (is_certain) return wrong(cause);
  return unchecked(cause + ". Rounding in a deep or quantized model could explain that",
                   settings_.run_nudged ? "compare it with a tolerance of your own" : kPassSource);
}

// A .pte does not name its buffers, so any one of the right shape may be the one.
InstructionResult OutputJudge::judge_buffer(std::vector<TensorFile>& unclaimed, const Slot& slot) {
  std::optional<InstructionResult> first;
  for (auto buffer = unclaimed.begin(); buffer != unclaimed.end(); ++buffer) {
    if (!has_shape_of(*buffer, *find(expected_, slot))) continue;
    InstructionResult found = judge_tensor(*buffer, slot);
    if (found.result == ModelResult::Right) {
      unclaimed.erase(buffer);
      return found;
    }
    if (!first) first = std::move(found);
  }
  return first.value_or(unchecked(
      fmt::format("the model writes the buffer {}, which is not in the file's planned memory",
                  slot.buffer),
      "return that buffer as an output, and export again"));
}

InstructionResult OutputJudge::judge_call(const MethodOutputs& actual, std::size_t call) {
  const ExpectedCall& expected = expected_[call];
  if (actual.outputs.size() != expected.outputs.size()) {
    return wrong(fmt::format("{}, the count of outputs is {}, and {} is {}", settings_.labels[call],
                             actual.outputs.size(), settings_.whose, expected.outputs.size()));
  }
  InstructionResult found;
  for (std::size_t i = 0; i < actual.outputs.size() && !found.fails(); ++i) {
    keep_worse(found, judge_tensor(actual.outputs[i], {call, i}));
  }
  std::vector<TensorFile> unclaimed = actual.buffers;
  for (const std::string& name : expected.buffer_names) {
    if (!found.fails()) keep_worse(found, judge_buffer(unclaimed, {.call = call, .buffer = name}));
  }
  return found;
}

RunComparison OutputJudge::judge(MethodProgress end) {
  RunComparison compared{std::move(end)};
  const std::vector<MethodOutputs>& calls = compared.end.calls;
  for (; compared.calls < calls.size() && !compared.found.fails(); ++compared.calls) {
    keep_worse(compared.found, judge_call(calls[compared.calls], compared.calls));
  }
  if (failure_of(compared.end) && calls.size() < settings_.labels.size()) {
    if (!calls.empty()) {
      compared.end.message += fmt::format(" ({})", settings_.labels[calls.size()]);
    }
    if (!compared.found.fails()) ++compared.calls;
  }
  return compared;
}

std::size_t OutputJudge::count_never_numbers(std::size_t output) const {
  const TensorFile& first = *find(expected_, {0, output});
  if (!is_floating(first.dtype)) return 0;
  std::vector<bool> is_nan;
  for (std::size_t call = 0; call < expected_.size(); ++call) {
    const TensorFile* const file = find(expected_, {call, output});
    if (file == nullptr || !has_shape_of(*file, first)) continue;
    const auto numbers = numbers_in(read_tensor(settings_.folder, *file).data, file->dtype);
    is_nan.resize(numbers.size(), true);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      is_nan[i] = is_nan[i] && std::isnan(numbers[i]);
    }
    if (!std::ranges::contains(is_nan, true)) break;
  }
  return std::ranges::count(is_nan, true);
}

double OutputJudge::noise_of(std::size_t call, std::size_t output) {
  const Slot slot{call, output};
  const CallResult first = read_tensor(settings_.folder, *find(expected_, slot));
  return noise_share(first, nudged_like(slot, first, nudged_.size()));
}

bool OutputJudge::is_telling(std::size_t output, bool may_vary) {
  const Slot slot{0, output};
  const TensorFile& file = *find(expected_, slot);
  const CallResult first = read_tensor(settings_.folder, file);
  bool has_peer = false;
  for (std::size_t call = 1; call < expected_.size(); ++call) {
    const TensorFile* const other = find(expected_, {call, output});
    if (other == nullptr || !has_shape_of(*other, file)) continue;
    has_peer = true;
    // The test is the one that a real result gets, with the same tolerance.
    const std::size_t draws = std::min(nudged_.size(), kFirstDraws);
    const Deviation deviation = compare_output(read_tensor(settings_.folder, *other), first,
                                               nudged_like(slot, first, draws));
    if (deviation.distance == Distance::Far) return true;
  }
  if (has_peer && may_vary) return false;
  const bool is_zero =
      std::ranges::all_of(first.data, [](std::byte b) { return b == std::byte(); });
  return !is_uniform(first) || (std::ssize(first.data) == item_size(first.dtype) && !is_zero);
}

}  // namespace layoutcheck
