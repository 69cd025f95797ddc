#include "fuzz/operators/valid_calls.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/arguments.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/recorded_calls.h"
#include "fuzz/operators/special_values.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

constexpr std::int64_t kMostSmallElements = 2500;  // In one tensor.
// A result that is returned may dwarf the inputs, and a batch holds it for each of many layouts.
constexpr std::size_t kMostSmallResultBytes = 1 << 20;
// A call is in memory several times over, and a process should stay well under 1 GiB.
constexpr double kMostLargeBytes = 28 << 20;
constexpr double kMostLargeElements = 7 << 20;
// A plain convolution makes this many in about a second.
constexpr double kMostProducts = 1 << 25;
constexpr double kProductsPerElement = 8;
// Values that are no plain range are listed one by one, in each case and file.
constexpr std::int64_t kMostListedElements = 8192;

bool is_small(const OperatorCall& call) {
  return std::ranges::all_of(call.tensors, [](const CallTensor& tensor) {
    return rough_numel(tensor.sizes) <= kMostSmallElements;
  });
}

// What a call costs. It is worked out from sizes, since a case must not depend on a timing.
class Cost {
 public:
  Cost(const Operator& op, const OperatorCall& call, std::span<const CallResult> results) {
    for (const CallTensor& tensor : call.tensors) add(tensor.sizes, tensor.dtype);
    for (const CallResult& result : call.out.empty() ? results : results.first(0)) {
      add(result.sizes, result.dtype);
    }
    const auto [first, second, third, unused] = largest_;
    if (op.has(Fact::IsCubic)) products_ = first * longest_;
    if (op.has(Fact::MultipliesMatrices)) products_ = std::sqrt(first * second * third);
    const auto weight = op.has(Fact::Convolves) ? op.position_of("weight") : std::nullopt;
    if (const auto* const id = weight ? call.args[*weight].as<TensorId>() : nullptr) {
      const Dims& sizes = call[*id].sizes;
      if (!sizes.empty()) products_ = first * real(rough_numel(sizes)) / real(sizes[0] + 1);
    } else if (const auto window = op.position_of("kernel_size")) {
      products_ = first;
      const auto* const sizes = call.args[*window].as<Argument::List>();
      for (const Argument& size : sizes != nullptr ? *sizes : Argument::List()) {
        products_ *= real(std::get<std::int64_t>(size.value));
      }
    }
  }

  double work() const { return std::max(elements_, products_ / kProductsPerElement); }

  bool is_bearable() const {
    return bytes_ <= kMostLargeBytes && elements_ <= kMostLargeElements &&
           products_ <= kMostProducts && tensors_ <= kMaxCallTensors;
  }

 private:
  static double real(std::int64_t number) { return static_cast<double>(number); }

  void add(const Dims& sizes, ScalarType dtype) {
    const double count = real(rough_numel(sizes));
    ++tensors_;
    elements_ += count;
    bytes_ += count * real(item_size(dtype));
    for (const std::int64_t size : sizes) longest_ = std::max(longest_, real(size));
    largest_.back() = count;
    std::ranges::sort(largest_, std::greater());
  }

  std::size_t tensors_ = 0;
  double elements_ = 0;
  double bytes_ = 0;
  double products_ = 0;
  double longest_ = 0;               // Of any dim.
  std::array<double, 4> largest_{};  // The elements of the three largest tensors, and a spare.
};

// Only ATen knows how large the results are, and they may be the square of the inputs. So the same
// arguments are drawn at ever larger sizes, and ATen is asked each time the inputs have quadrupled.
std::optional<OperatorCall> grow_call(Random random, const Operator& op, Profile profile,
                                      double work, Target& aten, const CallFilter& is_wanted) {
  constexpr std::int64_t kMostSteps = 80;
  CallStyle style{.random = Random(random.bits(), 0),
                  .is_like_model = random.percent(60),
                  .is_lopsided = random.percent(50)};
  double asked = 0;  // The work of the inputs alone, when ATen was last asked.
  double ratio = 1;  // Of the whole call's work to that.
  std::array<double, 4> earlier{};
  for (; style.steps < kMostSteps; ++style.steps) {
    Random same = random;
    OperatorCall call = draw_arguments(same, op, profile, style);
    if (style.steps == 0 && !is_wanted(call)) break;
    const Cost inputs(op, call, {});
    // Each size that grows at all does so within four steps.
    const double before = std::exchange(earlier[style.steps % earlier.size()], inputs.work());
    if (inputs.work() == before || !inputs.is_bearable()) break;
    if (inputs.work() < 4 * asked && inputs.work() * ratio < work) continue;

    const auto results = is_well_formed(call) ? complete_call(op, call, aten) : std::nullopt;
    if (!results) break;
    const Cost whole(op, call, *results);
    if (!whole.is_bearable() || whole.work() > 8 * work) break;
    if (whole.work() >= work) return call;
    asked = std::max(inputs.work(), 1.0);
    ratio = whole.work() / asked;
  }
  return std::nullopt;
}

bool is_listable(const CallTensor& tensor) {
  return rough_numel(tensor.sizes) <= kMostListedElements;
}

// No cast to an integer is defined for them, and libraries differ on complex infinities.
bool takes_special_values(const Operator& op, const OperatorCall& call) {
  const auto dtype = op.position_of("dtype");
  if (call.tensors.empty() || (dtype && !call.args[*dtype].is_null()) ||
      std::ranges::any_of(call.tensors, is_complex, &CallTensor::dtype)) {
    return false;
  }
  // A pointwise operator promotes an integer, as `where` does beside its mask.
  if (!is_floating(call.tensors[0].dtype)) {
    return op.schema.is_pointwise && !call.tensors[0].written;
  }
  // In 16 bits, PyTorch's own convolution can give NaN where no input of that output is infinite.
  if (op.has(Fact::Convolves) && item_size(call.tensors[0].dtype) == 2) return false;
  return op.schema.is_pointwise || op.has(Fact::OnlyMoves) || op.has(Fact::PassesOnNan);
}

}  // namespace

OperatorCall draw_small_call(Random& random, const Operator& op, Profile profile) {
  if (auto recorded = draw_recorded_call(random, op, profile)) return std::move(*recorded);
  // Each window, stride and grouping of a layer may have a fast path of its own.
  const bool has_window = op.has(Fact::Convolves) || op.position_of("kernel_size");
  const CallStyle style{.random = Random(random.bits(), 0),
                        .is_like_model = random.percent(has_window ? 45 : 20)};
  return draw_arguments(random, op, profile, style);
}

bool is_well_formed(OperatorCall& call) try {
  bind_arguments(call);
  return true;
} catch (const InputError&) {
  return false;
}

bool is_valid(const Operator& op, OperatorCall& call, Target& aten) {
  if (!is_small(call) || !is_well_formed(call)) return false;
  const auto results = complete_call(op, call, aten);
  return results && is_small(call) && std::ranges::all_of(*results, [](const CallResult& result) {
           return result.data.size() <= kMostSmallResultBytes;
         });
}

std::optional<OperatorCall> draw_large_call(Random& random, const Operator& op, Profile profile,
                                            std::int64_t work, Target& aten,
                                            const CallFilter& is_wanted) {
  constexpr int kAttempts = 12;
  for (int attempt = 0; attempt < kAttempts && !has_only_recorded_calls(op); ++attempt) {
    auto call = grow_call(Random(random.bits(), 0), op, profile, static_cast<double>(work), aten,
                          is_wanted);
    if (call && !std::ranges::any_of(call->tensors, [](const CallTensor& tensor) {
          return !tensor.elements.empty() && !is_listable(tensor);
        })) {
      return call;
    }
  }
  return std::nullopt;
}

void draw_special_values(Random& random, const Operator& op, OperatorCall& call) {
  if (!takes_special_values(op, call)) return;
  // An infinite weight times the zeros of padding is NaN only in a kernel that multiplies by them.
  const std::size_t count = op.has(Fact::PassesOnNan) ? 1 : count_inputs(call);
  for (CallTensor& tensor : std::span(call.tensors).first(count)) {
    if (!is_floating(tensor.dtype) || !tensor.elements.empty() || !is_listable(tensor)) continue;
    give_special_values(tensor, random.percent(50) ? 0b1111U : 1U << random.below(4));
  }
}

}  // namespace layoutcheck
