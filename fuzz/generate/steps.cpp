#include "fuzz/generate/steps.h"

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/values.h"

namespace layoutcheck {

Dims StepDrawer::draw_same_rank_sizes() {
  Dims sizes = shape_.sizes;
  if (sizes.empty()) return sizes;
  const std::size_t kind = random_.below(22);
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
  } else if (kind < 20 && sizes.size() > 1) {  // Within the capacity, if the count is cut short.
    const std::size_t dim = random_.below(sizes.size() - 1);
    sizes[dim] = sizes[dim + 1] = random_.one_of({256, 65536, 65536});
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

// Counted from either end, and now and then just out of range.
std::int64_t StepDrawer::draw_dim() {
  const std::int64_t rank = std::ssize(shape_.sizes);
  if (rank == 0 || random_.percent(2)) return random_.one_of({rank, -rank - 1});
  return random_.between(random_.percent(25) ? -rank : 0, rank - 1);
}

void StepDrawer::draw_permute(Step& step) {
  step.axes = Dims::iota(shape_.sizes.size());
  random_.shuffle(step.axes);
  const Dims source_order = shape_.order;
  for (std::size_t place = 0; place < source_order.size(); ++place) {
    shape_.order[place] = std::ranges::find(step.axes, source_order[place]) - step.axes.begin();
  }
  if (random_.percent(4)) return break_order(random_, {shape_.sizes, step.axes}, step.axes);
  for (std::int64_t& axis : step.axes) axis -= random_.percent(8) ? std::ssize(step.axes) : 0;
}

void StepDrawer::draw_slice(Step& step) {
  step.dim = draw_dim();
  const std::int64_t rank = std::ssize(shape_.sizes);
  const std::int64_t size =
      step.dim >= -rank && step.dim < rank ? magnitude(shape_.sizes[(step.dim + rank) % rank]) : 1;
  const std::int64_t past = saturating_add(size, 1);
  step.start = random_.one_of(
      {0, 0, 0, 0, 0, 1, 1, 1, size / 2, size / 2, size - 1, -1, -2, -size, -past, size});
  step.end = random_.one_of({size, size, size, size, kLargestInteger, kLargestInteger, past, past,
                             size - 1, -1, (size / 2) + 1, 2, 1});
  step.step = random_.percent(94) ? random_.one_of({1, 1, 1, 2, 2, 3})
                                  : random_.one_of({0, -1, -1, -2, 65536, std::int64_t{1} << 31U});
  if (step.step < 0) {
    step = {.op = step.op,
            .dim = step.dim,
            .start = step.end,
            .end = random_.one_of({0, -past, -past}),
            .step = step.step};
  }
}

void StepDrawer::draw_expand(Step& step) {
  step.sizes = shape_.sizes;
  for (std::int64_t& size : step.sizes) {
    if (size == 1 && random_.percent(step.sizes.size() > 6 ? 15 : 60)) {
      size = random_.percent(96) ? random_.one_of({2, 2, 3, 3, 4, 0})
                                 : random_.one_of({65536, 2147483647});
    } else if (random_.percent(25)) {
      size = -1;
    }
  }
  for (std::int64_t added = random_.one_of({0, 0, 0, 1, 1, 2}); added > 0; --added) {
    step.sizes.insert(0, random_.one_of({1, 1, 2, 3}));
  }
  if (step.sizes.empty() || !random_.percent(6)) return;
  if (random_.percent(25)) return step.sizes.erase(0);
  std::int64_t& size = random_.entry(step.sizes);
  size = random_.one_of({wrapping_add(size, 1), wrapping_multiply(size, 2), 1, -1, -2});
}

void StepDrawer::draw_reshape(Step& step) {
  step.copy = random_.percent(55);
  Dims& sizes = step.sizes = shape_.sizes;
  for (std::int64_t changes = random_.one_of({0, 1, 1, 1, 2, 2, 3}); changes > 0; --changes) {
    const std::size_t kind = random_.below(10);
    const std::size_t dim = random_.below(sizes.size());
    if (sizes.empty() || kind < 2) {
      sizes.insert(random_.below(sizes.size() + 1), 1);
    } else if (kind < 5 && dim + 1 < sizes.size()) {
      sizes[dim] = wrapping_multiply(sizes[dim], sizes[dim + 1]);
      sizes.erase(dim + 1);
    } else if (const std::int64_t factor = random_.one_of({2, 2, 3});
               kind < 8 && sizes[dim] % factor == 0) {
      sizes[dim] /= factor;
      sizes.insert(dim + random_.below(2), factor);
    } else if (sizes[dim] == 1) {
      sizes.erase(dim);
    } else if (kind < 9) {
      sizes = {rough_numel(sizes)};
    } else {
      random_.shuffle(sizes);
    }
  }
  if (!sizes.empty() && random_.percent(30)) random_.entry(sizes) = -1;
  if (!sizes.empty() && random_.percent(6)) {
    std::int64_t& size = random_.entry(sizes);
    size = random_.one_of({wrapping_add(size, 1), wrapping_add(size, -1),
                           wrapping_add(size, std::int64_t{1} << 32U), -1, -2, 0});
  }
}

void StepDrawer::draw_as_strided(Step& step) {
  // The source's own count of packed elements ends at or beside the end of a dense buffer.
  Shape next{random_.percent(25)   ? Dims{rough_numel(shape_.sizes)}
             : random_.percent(75) ? draw_same_rank_sizes()
                                   : draw_other_rank_sizes(),
             {}};
  for (std::int64_t& size : next.sizes) size = random_.percent(20) ? (size / 2) + (size % 2) : size;
  next.order = draw_order(random_, next.sizes.size());
  step.sizes = next.sizes;
  step.strides = random_.percent(65) ? strides_for(next.sizes, next.order, profile_)
                                     : draw_view_strides(random_, next, profile_);
  step.offset_increment = random_.percent(60) ? 0 : random_.one_of({1, 1, 1, 2, 3, -1, -1, -2});
  if (random_.percent(4)) {
    break_layout(random_, next, profile_, itemsize_, false,
                 {step.sizes, step.dim_order, step.strides});
  } else if (random_.percent(4)) {
    step.offset_increment = reverse_some_dims(random_, step.sizes, step.strides);
  }
  shape_.order = next.order;
}

Step StepDrawer::draw(StepOp op) {
  Step step{.op = op};
  switch (op) {
    case StepOp::Alias: draw_alias(step); break;
    case StepOp::Resize: draw_resize(step); return step;
    case StepOp::Copy: draw_copy(step); break;
    case StepOp::Clone:
      if (random_.percent(50)) step.dtype = draw_dtype(random_, profile_);
      break;
    case StepOp::To:
      on_device_ = random_.percent(on_device_ ? 8 : 92);
      if (on_device_) {
        step.device = {DeviceType::CUDA, static_cast<DeviceIndex>(random_.one_of({0, 0, 0, 1, 3}))};
      }
      break;
    case StepOp::Permute: draw_permute(step); break;
    case StepOp::Slice: draw_slice(step); break;
    case StepOp::Expand: draw_expand(step); break;
    case StepOp::Reshape: draw_reshape(step); break;
    case StepOp::AsStrided: draw_as_strided(step); break;
    case StepOp::Contiguous: shape_.order = Dims::iota(shape_.sizes.size()); break;
    case StepOp::CloneStrided: break;
  }
  if (follows_pytorch(op)) {
    shape_.sizes = rough_sizes_after(step, shape_.sizes);
    for (std::int64_t& size : shape_.sizes) {
      size = std::min(magnitude(size), limits_of(profile_).size);
    }
    if (shape_.order.size() != shape_.sizes.size()) shape_.order = Dims::iota(shape_.sizes.size());
  }
  made_sizes_ = shape_.sizes;
  return step;
}

}  // namespace layoutcheck
