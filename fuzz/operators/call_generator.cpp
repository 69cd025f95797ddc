#include "fuzz/operators/call_generator.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/arguments.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

constexpr int kAttemptsPerOperator = 8;
constexpr int kMostAttempts = 4000;
// Larger tensors cost more, and show nothing new.
constexpr std::int64_t kMostElements = 2500;

bool is_small(const OperatorCall& call) {
  return std::ranges::all_of(call.tensors, [](const CallTensor& tensor) {
    return rough_numel(tensor.sizes) <= kMostElements;
  });
}

bool is_well_formed(OperatorCall& call) try {
  bind_arguments(call);
  return true;
} catch (const InputError&) {
  return false;  // It needs an argument of a type that cannot be drawn, such as a storage.
}

}  // namespace

void CallGenerator::draw_valid_call(std::uint64_t group) {
  Random random(~seed_, group);
  op_ = operators_[group % operators_.size()];
  for (int attempt = 1; attempt <= kMostAttempts; ++attempt) {
    control_ = draw_arguments(random, *op_, profile_);
    if (is_small(control_) && is_well_formed(control_) && complete_call(*op_, control_, *aten_) &&
        is_small(control_)) {
      // A call with only vectors has no other dim order.
      const auto has_orders = [](const CallTensor& tensor) { return tensor.sizes.size() >= 2; };
      const bool is_last_try = attempt % kAttemptsPerOperator == 0;
      if (profile_ == Profile::PyTorch || is_last_try ||
          std::ranges::any_of(control_.tensors, has_orders)) {
        return;
      }
    }
    if (attempt % kAttemptsPerOperator == 0) op_ = operators_[random.below(operators_.size())];
  }
  throw CannotRun("no random arguments were valid for these operators");
}

void CallGenerator::make(std::uint64_t index, OperatorCall& call) {
  if (const std::uint64_t group = index / layouts_per_call_; group_ != group) {
    draw_valid_call(group);
    group_ = group;
  }
  call = control_;
  Random random(seed_, index);
  draw_layouts(random, call);
  match_dim_order_argument(*op_, call);
}

}  // namespace layoutcheck
