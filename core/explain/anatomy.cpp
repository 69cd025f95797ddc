#include "layoutcheck/explain/anatomy.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <tuple>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

std::int64_t step_of(std::int64_t stride) {
  return stride < 0 ? -std::max(stride, -kLargest) : stride;
}

// Dims larger than 1 go outside others of the same stride, since only they move the next one on.
Dims order_in_memory(const Dims& sizes, const Dims& strides) {
  const auto key = [&](std::int64_t dim) {
    return std::tuple(step_of(strides[dim]), sizes[dim] > 1);
  };
  const auto is_followed = [&](const Dims& order) {
    auto moving = order | std::views::filter([&](std::int64_t dim) {
                    return sizes[dim] != 1 && strides[dim] != 0;
                  });
    return order.size() == sizes.size() && std::ranges::is_sorted(moving, std::greater{}, key);
  };
  Dims order = Dims::iota(sizes.size());
  if (is_followed(order)) return order;
  if (const Dims channels_last = channels_last_order(sizes.size()); is_followed(channels_last)) {
    return channels_last;
  }
  std::ranges::stable_sort(order, std::greater{}, key);
  return order;
}

// Whether two elements share a position. Strides that interleave need not collide.
bool collides(const Case& test, const Anatomy& anatomy) {
  Case moving = test;
  for (std::size_t dim = 0; dim < test.sizes.size(); ++dim) {
    if (anatomy.strides[dim] == 0) moving.sizes[dim] = 1;
  }
  const auto map = map_memory(moving, anatomy);
  return !map || std::ranges::any_of(map->positions,
                                     [](const auto& elements) { return elements.size() > 1; });
}

void find_flaws(const Case& test, Anatomy& anatomy) {
  const auto note = [&](Trait trait, std::int64_t dim) {
    if (std::ranges::count(anatomy.flaws, trait, &Flaw::trait) == 0) {
      anatomy.flaws.push_back({trait, dim});
    }
  };
  std::int64_t packed = 1;  // The stride that would follow on from the dims inside.
  std::int64_t span = 1;
  bool fits = true;
  for (const std::int64_t dim : std::views::reverse(anatomy.dim_order)) {
    const std::int64_t size = test.sizes[dim];
    const std::int64_t step = step_of(anatomy.strides[dim]);
    if (size == 1) continue;
    if (anatomy.strides[dim] < 0) note(Trait::Reversed, dim);
    if (step == 0) {
      note(Trait::Broadcast, dim);
      continue;
    }
    if (step != packed) {
      note(step < span && collides(test, anatomy) ? Trait::Overlapping : Trait::Gapped, dim);
    }
    std::int64_t reach = 0;
    fits = fits && !__builtin_mul_overflow(std::max<std::int64_t>(size - 1, 0), step, &reach) &&
           !__builtin_add_overflow(span, reach, &span);
    if (__builtin_mul_overflow(std::max<std::int64_t>(size, 1), step, &packed)) packed = kLargest;
  }
  std::ranges::sort(anatomy.flaws, std::greater{}, &Flaw::trait);
  if (test.sizes.contains(0)) {
    anatomy.span_bytes = 0;
  } else if (fits &&
             !__builtin_add_overflow(span, std::max<std::int64_t>(test.storage_offset, 0), &span) &&
             !__builtin_mul_overflow(span, item_size(test.dtype_or_default()), &span)) {
    anatomy.span_bytes = span;
  }
}

}  // namespace

std::optional<Anatomy> anatomy_of(const Case& test) {
  Layout dense;
  if (!resolve_layout({test.sizes, test.dim_order}, Profile::Aten, checked_strides, dense)) {
    return std::nullopt;
  }
  if (!test.strides.empty() && test.strides.size() != test.sizes.size()) return std::nullopt;
  Anatomy anatomy;
  anatomy.strides = test.strides.empty() ? dense.strides : test.strides;
  anatomy.dim_order = order_in_memory(test.sizes, anatomy.strides);
  find_flaws(test, anatomy);
  const LayoutKind order = layout_kind({test.sizes, anatomy.dim_order});
  anatomy.traits.push_back(order == LayoutKind::RowMajor       ? Trait::RowMajor
                           : order == LayoutKind::ChannelsLast ? Trait::ChannelsLast
                                                               : Trait::Permuted);
  // With dims of size 1, a layout can be both.
  if (order == LayoutKind::RowMajor && anatomy.flaws.empty() &&
      layout_kind({test.sizes, test.dim_order, test.strides}) == LayoutKind::ChannelsLast) {
    anatomy.traits.push_back(Trait::ChannelsLast);
  }
  for (const Flaw& flaw : anatomy.flaws) anatomy.traits.push_back(flaw.trait);
  if (dense.numel == 0) anatomy.traits.push_back(Trait::Empty);
  return anatomy;
}

std::optional<MemoryMap> map_memory(const Case& test, const Anatomy& anatomy) {
  constexpr std::int64_t kMost = MemoryMap::kMostPositions;
  const std::int64_t numel = count_elements(test.sizes, Profile::Aten).value_or(0);
  if (numel == 0 || numel > kMost) return std::nullopt;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t dim = 0; dim < test.sizes.size(); ++dim) {
    const std::int64_t reach =
        (test.sizes[dim] - 1) * std::clamp(anatomy.strides[dim], -kMost, kMost);
    (reach < 0 ? lowest : highest) += reach;
  }
  if (highest - lowest >= kMost || step_of(test.storage_offset) > kLargest / 2) return std::nullopt;

  MemoryMap map{test.storage_offset + lowest, std::vector<std::vector<Dims>>(highest - lowest + 1)};
  for (std::int64_t element = 0; element < numel; ++element) {
    Dims index = test.sizes;
    std::int64_t position = -lowest;
    std::int64_t rest = element;
    for (std::size_t dim = index.size(); dim-- > 0; rest /= test.sizes[dim]) {
      index[dim] = rest % test.sizes[dim];
      position += index[dim] * anatomy.strides[dim];
    }
    map.positions[position].push_back(index);
  }
  return map;
}

}  // namespace layoutcheck
