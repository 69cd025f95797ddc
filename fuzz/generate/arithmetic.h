#pragma once

#include <algorithm>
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
  return profile == Profile::Aten ? value : static_cast<std::int32_t>(value);
}

constexpr std::int64_t magnitude(std::int64_t value) {
  return value >= 0 ? value : -std::max(value, -kLargestInteger);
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
  const std::int64_t elements = test.op == Op::View
                                    ? rough_span(test.sizes, test.strides, test.storage_offset)
                                    : rough_numel(test.sizes);
  return saturating_multiply(elements, item_size(test.dtype_or_default()));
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
