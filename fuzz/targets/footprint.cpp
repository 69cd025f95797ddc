#include "fuzz/targets/footprint.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {

DataUse data_use_for(const Case& test, std::int64_t max_bytes) {
  if (test.op == Op::Validate) return DataUse::Digest;
  std::int64_t largest = std::max({rough_bytes(test), test.buffer_bytes.value_or(0),
                                   saturating_multiply(test.count, item_size(test.source_dtype))});
  std::int64_t itemsize = item_size(test.dtype_or_default());
  // Reading a broadcast view takes as long as packing it.
  if (test.keeps_strides()) {
    largest = std::max(largest, saturating_multiply(rough_numel(test.sizes), itemsize));
  }
  if (test.then.empty()) return largest <= max_bytes ? DataUse::Digest : DataUse::None;
  Dims sizes = test.sizes;
  for (const Step& step : test.then) {
    // PyTorch's resize_ allocates up to the offset, which a view of no elements can have anywhere.
    if (test.profile == Profile::PyTorch && step.op == StepOp::Resize && sizes.contains(0)) {
      return DataUse::None;
    }
    sizes = rough_sizes_after(step, sizes);
    if (step.dtype) itemsize = item_size(*step.dtype);
    const std::int64_t span = step.op == StepOp::Copy ? rough_span(sizes, step.strides, 0) : 0;
    largest = std::max(largest, saturating_multiply(std::max(span, rough_numel(sizes)), itemsize));
  }
  return largest <= max_bytes ? DataUse::Digest : DataUse::None;
}

bool can_leave_process(const Case& test, DataUse data) {
  const auto fits = [limits = limits_of(test.profile)](const Dims& values) {
    return std::ranges::all_of(values, [&](std::int64_t value) { return limits.holds(value); });
  };
  const bool is_small = data != DataUse::None;
  return (is_small || borrows_buffer(test.op)) && fits(test.sizes) && fits(test.strides) &&
         std::ranges::all_of(test.then, [&](const Step& step) {
           const StepRule rule = spec_of(step.op).rule;
           const bool borrows = rule == StepRule::Alias || rule == StepRule::View || !step.copy ||
                                (rule == StepRule::Resize && test.profile != Profile::PyTorch);
           return (is_small || borrows) && fits(step.sizes) && fits(step.strides);
         });
}

}  // namespace layoutcheck
