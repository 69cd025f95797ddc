#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <ranges>

#include "layoutcheck/model/case.h"

// Sums that give an answer for any case, valid or not. They build cases and size buffers, and
// never decide whether a result is right.

namespace layoutcheck {

inline constexpr std::int64_t kLargestInteger = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

constexpr std::int64_t wrapping_multiply(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

/// The value as the profile's size and stride type holds it.
constexpr std::int64_t wrap_to(Profile profile, std::int64_t value) {
  return has_64_bit_sizes(profile) ? value : static_cast<std::int32_t>(value);
}

constexpr std::int64_t magnitude(std::int64_t value) {
  return value >= 0 ? value : -std::max(value, -kLargestInteger);
}

constexpr std::size_t count_bits(std::int64_t value) {
  return std::bit_width(static_cast<std::uint64_t>(value));
}

/// The operands of both of these are not negative.
constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  return a > kLargestInteger - b ? kLargestInteger : a + b;
}

constexpr std::int64_t saturating_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kLargestInteger : product;
}

inline std::int64_t rough_numel(IntList sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count = saturating_multiply(count, magnitude(size));
  return count;
}

/// The elements from the start of a buffer to the last one of a view.
inline std::int64_t rough_span(IntList sizes, IntList strides, std::int64_t offset) {
  if (rough_numel(sizes) == 0) return 0;
  std::int64_t span = saturating_add(magnitude(offset), 1);
  for (std::size_t dim = 0; dim < std::min(sizes.size(), strides.size()); ++dim) {
    span = saturating_add(span,
                          saturating_multiply(magnitude(sizes[dim]) - 1, magnitude(strides[dim])));
  }
  return span;
}

/// The bytes that the op of a case needs in its buffer.
inline std::int64_t rough_bytes(const Case& test) {
  const std::int64_t elements = test.keeps_strides()
                                    ? rough_span(test.sizes, test.strides, test.storage_offset)
                                    : rough_numel(test.sizes);
  return saturating_multiply(elements, item_size(test.dtype_or_default()));
}

/// The sizes after a step, if it is accepted.
inline Dims rough_sizes_after(const Step& step, const Dims& sizes) {
  const std::int64_t rank = std::ssize(sizes);
  const auto has_dim = [&](std::int64_t dim) { return dim >= -rank && dim < rank; };
  const auto from_front = [&](std::int64_t dim) { return dim < 0 ? dim + rank : dim; };
  const CallSpec& spec = spec_of(step.op);
  Dims after = spec.required.has(CallField::Sizes) || !step.sizes.empty() ? step.sizes : sizes;
  if (std::ssize(step.axes) == rank && std::ranges::all_of(step.axes, has_dim)) {
    for (std::int64_t dim = 0; dim < rank; ++dim) after[dim] = sizes[from_front(step.axes[dim])];
  }
  if (spec.takes(CallField::Start) && has_dim(step.dim) && step.step > 0) {
    std::int64_t& size = after[from_front(step.dim)];
    size = magnitude(size);
    const auto index = [&](std::int64_t bound) {
      return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
    };
    const std::int64_t length = index(step.end) - index(step.start);
    size = length <= 0 ? 0 : 1 + ((length - 1) / step.step);
  }
  for (std::int64_t dim = 0; dim < std::ssize(after); ++dim) {
    const std::int64_t source_dim = dim - std::ssize(after) + rank;
    if (after[dim] >= 0) continue;
    if (step.op == StepOp::Expand && after[dim] == -1 && source_dim >= 0) {
      after[dim] = sizes[source_dim];
    } else if (step.op == StepOp::Reshape || step.op == StepOp::Alias) {
      after[dim] = 1;
      after[dim] = rough_numel(sizes) / std::max<std::int64_t>(rough_numel(after), 1);
    }
  }
  return after;
}

/// The strides that a factory would give. The order is a permutation.
inline Dims strides_for(IntList sizes, IntList order, Profile profile) {
  Dims strides;
  strides.resize_for_overwrite(sizes.size());
  std::int64_t stride = 1;
  for (const std::int64_t dim : std::views::reverse(order)) {
    strides[dim] = wrap_to(profile, stride);
    stride = wrapping_multiply(stride, std::max<std::int64_t>(sizes[dim], 1));
  }
  return strides;
}

}  // namespace layoutcheck
