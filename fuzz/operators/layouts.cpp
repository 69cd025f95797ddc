#include "fuzz/operators/layouts.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "fuzz/operators/special_values.h"
#include "fuzz/operators/stride_patterns.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

Dims order_of(const CallTensor& tensor) {
  if (!tensor.strides.empty()) return order_by_strides(tensor.strides);
  return tensor.dim_order.empty() ? Dims::iota(tensor.sizes.size()) : tensor.dim_order;
}

// Overlapping or far strides would be lost if they were worked out again, so a corner keeps them.
// Returns false if the tensor has neither, or the new sizes are no corner of it.
bool cut_corner(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped) {
  if (tensor.strides.empty() || !(has_windows(tensor) || is_far(tensor))) return false;
  Dims whole = tensor.sizes;
  if (dropped) whole.erase(*dropped);
  if (!std::ranges::equal(sizes, whole, std::less_equal())) return false;
  if (dropped) tensor.strides.erase(*dropped);
  return true;
}

void keep_order_and_gaps(CallTensor& tensor, const Dims& sizes,
                         std::optional<std::size_t> dropped) {
  Dims order = order_of(tensor);
  Dims gaps = no_gaps(tensor.sizes);
  std::int64_t reach = 1;
  for (const std::int64_t dim :
       std::views::reverse(tensor.strides.empty() ? IntList() : IntList(order))) {
    gaps[dim] =
        tensor.strides[dim] == 0 ? -1 : std::max<std::int64_t>(tensor.strides[dim] - reach, 0);
    if (tensor.strides[dim] != 0 && tensor.sizes[dim] > 1) {
      reach = tensor.strides[dim] * tensor.sizes[dim];
    }
  }
  // Dims are dropped or added at the front, unless the caller says which.
  while (order.size() > sizes.size()) {
    const auto dim = static_cast<std::int64_t>(std::exchange(dropped, std::nullopt).value_or(0));
    gaps.erase(dim);
    order.erase(std::ranges::find(order, dim) - order.begin());
    for (std::int64_t& other : order) other -= other > dim ? 1 : 0;
  }
  while (order.size() < sizes.size()) {
    for (std::int64_t& other : order) ++other;
    order.insert(0, 0);
    gaps.insert(0, 0);
  }
  if (!tensor.strides.empty()) tensor.strides = strides_with_gaps(sizes, order, gaps);
  tensor.dim_order = !tensor.strides.empty() || std::ranges::is_sorted(order) ? Dims{} : order;
}

}  // namespace

LayoutKind layout_kind(const CallTensor& tensor) {
  if (tensor.is_conjugate) return LayoutKind::Conjugate;
  if (tensor.is_negative) return LayoutKind::Negative;
  if (tensor.dim_order.empty() && tensor.strides.empty() && tensor.storage_offset == 0) {
    return LayoutKind::RowMajor;  // Most are, and this is asked several times of each.
  }
  if (is_far(tensor)) return LayoutKind::Far;
  const LayoutKind kind =
      layout_kind({tensor.sizes, tensor.dim_order, tensor.strides}, tensor.storage_offset);
  return kind == LayoutKind::Gapped && has_windows(tensor) ? LayoutKind::Overlapping : kind;
}

bool is_own_control(const OperatorCall& call) {
  return call.threads == 1 && std::ranges::none_of(call.tensors, &CallTensor::is_fenced) &&
         is_row_major(call);
}

bool is_row_major(const OperatorCall& call) {
  return std::ranges::all_of(call.tensors, [](const CallTensor& tensor) {
    return layout_kind(tensor) == LayoutKind::RowMajor;
  });
}

LayoutKind layout_kind(const OperatorCall& call) {
  LayoutKind kind = LayoutKind::RowMajor;
  for (const CallTensor& tensor : call.tensors) {
    const LayoutKind own = layout_kind(tensor);
    if (own == LayoutKind::RowMajor || own == kind) continue;
    kind = kind == LayoutKind::RowMajor ? own : LayoutKind::Mixed;
  }
  return kind;
}

void make_row_major(CallTensor& tensor) {
  if (has_windows(tensor)) tensor.elements = numbers_in(tensor);
  for (std::int64_t dim = 0; dim < std::ssize(tensor.strides); ++dim) {
    if (tensor.strides[dim] == 0 && tensor.sizes[dim] > 1 &&
        std::ranges::count(tensor.repeats, dim) == 0) {
      tensor.repeats.push_back(dim);
    }
  }
  tensor.dim_order.clear();
  tensor.strides.clear();
  tensor.storage_offset = 0;
  tensor.is_conjugate = tensor.is_negative = false;
}

std::vector<CallTensor> simple_layouts(const CallTensor& tensor) {
  if (tensor.sizes.contains(0)) return {};
  const Dims& sizes = tensor.sizes;
  const Dims plain = Dims::iota(sizes.size());
  const Dims row_major = strides_of(tensor);
  std::vector<CallTensor> layouts;
  const auto add = [&](const Dims& strides, std::int64_t offset = 0) {
    CallTensor layout = tensor;
    layout.strides = strides;
    layout.storage_offset = offset;
    if ((strides != row_major || offset > 0) && std::ranges::count(layouts, layout) == 0) {
      layouts.push_back(layout);
    }
  };
  const std::vector<Dims> orders = simple_orders(sizes.size());
  for (const Dims& order : orders) add(strides_with_gaps(sizes, order, no_gaps(sizes)));
  for (const std::int64_t dim : std::views::reverse(plain)) {
    // A doubled stride, as in half of a fused tensor, stays aligned, and a gap of 1 does not.
    add(strides_with_gap(sizes, plain, dim, row_major[dim]));
    add(strides_with_gap(sizes, plain, dim, 1));
    if (sizes[dim] == 1) add(strides_with_gap(sizes, plain, dim, -1));
  }
  for (const std::int64_t offset : {64, 1}) add(row_major, offset);
  for (const Dims& order : orders) {
    const Dims dense = strides_with_gaps(sizes, order, no_gaps(sizes));
    const bool is_channels_last = order == channels_last_order(sizes.size());
    add(dense, 64);
    if (is_channels_last) add(dense, 1);
    for (std::size_t place = 0; place < order.size(); ++place) {
      // A slice of the innermost dim leaves a gap in the next.
      if (is_channels_last || place + 2 == order.size()) {
        add(strides_with_gap(sizes, order, order[place], dense[order[place]]));
      }
    }
  }
  if (!tensor.written) {
    for (const Dims& strides : broadcast_strides(sizes)) add(strides);
    for (const Dims& strides : window_strides(sizes)) add(strides);
  }
  constexpr std::int64_t kMostRows = 256;  // Times 2^32 elements, they fit in an address space.
  for (const Dims& strides : far_strides(sizes, kMostRows)) add(strides, kWrap);
  return layouts;
}

void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped) {
  if (sizes == tensor.sizes) return;
  const SpecialValues special_values = special_values_in(tensor);
  if (!cut_corner(tensor, sizes, dropped)) keep_order_and_gaps(tensor, sizes, dropped);
  tensor.sizes = sizes;
  tensor.repeats.clear();
  give_special_values(tensor, special_values);
}

}  // namespace layoutcheck
