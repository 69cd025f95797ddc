#include "fuzz/generate/steps.h"

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/values.h"

namespace layoutcheck {

Dims StepDrawer::draw_same_rank_sizes() {
  Dims sizes = shape_.sizes;
  if (sizes.empty()) return sizes;
  const std::size_t kind = random_.below(20);
  if (kind < 2) return sizes;
  if (kind < 6) {
    random_.shuffle(sizes);
  } else if (kind < 12) {
    std::int64_t& size = random_.entry(sizes);
    size = random_.one_of({0, 1, 1, size / 2, size / 2, std::max<std::int64_t>(size, 1) - 1});
  } else if (kind < 14) {
    sizes = made_sizes_;
  } else if (kind < 15) {
    std::int64_t& size = random_.entry(sizes);
    size = wrapping_add(size, 1);
  } else if (kind < 18) {  // All in one dim, at or beside the capacity.
    const std::int64_t count =
        wrapping_add(rough_numel(made_sizes_),
                     random_.one_of({-1, 0, 0, 0, 1, 1, 65536, std::int64_t{1} << 32U}));
    std::ranges::fill(sizes, 1);
    random_.entry(sizes) = std::clamp<std::int64_t>(count, 0, limits_of(profile_).size);
  } else {  // With a 0 it is within any capacity, whatever its strides come to.
    const Shape large = draw_boundary_shape(random_, profile_, itemsize_);
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      sizes[dim] = dim < large.sizes.size() ? large.sizes[dim] : 1;
    }
    if (random_.percent(70)) random_.entry(sizes) = 0;
  }
  return sizes;
}

Dims StepDrawer::draw_other_rank_sizes() {
  Dims sizes = shape_.sizes;
  if (sizes.size() >= 2 && random_.percent(55)) {
    const std::size_t dim = random_.below(sizes.size() - 1);
    sizes[dim] = wrap_to(profile_, wrapping_multiply(sizes[dim], sizes[dim + 1]));
    sizes.erase(dim + 1);
  } else {
    sizes.insert(random_.below(sizes.size() + 1), 1);
  }
  return sizes;
}

void StepDrawer::draw_alias(Step& step) {
  if (random_.percent(20)) return;
  Shape next{random_.percent(65) ? draw_same_rank_sizes() : draw_other_rank_sizes(), {}};
  next.order = draw_order(random_, next.sizes.size());
  const LayoutLists lists{step.sizes, step.dim_order, step.strides};
  describe_dense(random_, next, profile_, true, lists);
  if (step.dim_order.empty() && step.strides.empty()) {
    next.order =
        next.sizes.size() == shape_.sizes.size() ? shape_.order : Dims::iota(next.sizes.size());
  }
  if (random_.percent(10)) break_layout(random_, next, profile_, itemsize_, true, lists);
  if (step.sizes == shape_.sizes && random_.percent(50)) step.sizes.clear();
  shape_ = next;
}

void StepDrawer::draw_resize(Step& step) {
  if (random_.percent(5)) {
    step.sizes = draw_other_rank_sizes();
    return;
  }
  shape_.sizes = step.sizes = draw_same_rank_sizes();
  if (random_.percent(4)) break_sizes(random_, profile_, step.sizes);
}

void StepDrawer::draw_copy(Step& step) {
  if (random_.percent(70)) shape_.order = draw_order(random_, shape_.sizes.size());
  step.strides = draw_view_strides(random_, shape_, profile_);
  if (random_.percent(6)) break_strides(random_, shape_, profile_, itemsize_, step.strides);
}

Step StepDrawer::draw(StepOp op) {
  Step step{.op = op};
  switch (op) {
    case StepOp::Alias: draw_alias(step); break;
    case StepOp::Resize: draw_resize(step); return step;
    case StepOp::Copy: draw_copy(step); break;
    case StepOp::Clone:
      if (random_.percent(50)) step.dtype = draw_dtype(random_);
      break;
    case StepOp::To:
      on_device_ = random_.percent(on_device_ ? 8 : 92);
      if (on_device_) {
        step.device = {DeviceType::CUDA, static_cast<DeviceIndex>(random_.one_of({0, 0, 0, 1, 3}))};
      }
      break;
  }
  made_sizes_ = shape_.sizes;
  return step;
}

}  // namespace layoutcheck
