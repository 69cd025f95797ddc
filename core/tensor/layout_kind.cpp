#include "layoutcheck/tensor/layout_kind.h"

#include <algorithm>
#include <ranges>

namespace layoutcheck {
namespace {

// Of a dense layout that is not plainly row-major.
LayoutKind kind_of_order(IntList sizes, IntList order) {
  if (std::ranges::equal(order, channels_last_order(order.size()))) return LayoutKind::ChannelsLast;
  auto moving = order | std::views::filter([&](std::int64_t dim) { return sizes[dim] != 1; });
  return std::ranges::count(sizes, 0) > 0 || std::ranges::is_sorted(moving) ? LayoutKind::Size1Order
                                                                            : LayoutKind::Permuted;
}

}  // namespace

Dims channels_last_order(std::size_t rank) {
  return rank == 4 ? Dims{0, 2, 3, 1} : rank == 5 ? Dims{0, 2, 3, 4, 1} : Dims{};
}

LayoutKind layout_kind(const LayoutArgs& layout, std::int64_t storage_offset) {
  const auto& [sizes, order, strides] = layout;
  const LayoutKind plain = storage_offset == 0 ? LayoutKind::RowMajor : LayoutKind::Offset;
  if (strides.empty()) return std::ranges::is_sorted(order) ? plain : kind_of_order(sizes, order);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (strides[dim] == 0 && sizes[dim] > 1) return LayoutKind::Broadcast;
  }
  Layout own{Dims(sizes),
             Dims::iota(sizes.size()),
             {},
             count_elements(sizes, Profile::PyTorch).value_or(1)};
  if (wrapped_strides(own, Profile::PyTorch) && std::ranges::equal(own.strides, strides)) {
    return plain;
  }
  own.dim_order = order_by_strides(strides);
  own.strides = Dims(strides);
  return is_exhaustive(own) ? kind_of_order(sizes, own.dim_order) : LayoutKind::Gapped;
}

}  // namespace layoutcheck
