#include "fuzz/operators/layouts.h"

#include <algorithm>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/memory.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

Dims order_of(const CallTensor& tensor) {
  if (!tensor.strides.empty()) return order_by_strides(tensor.strides);
  return tensor.dim_order.empty() ? Dims::iota(tensor.sizes.size()) : tensor.dim_order;
}

// Strides in this order, each `gaps[dim]` past the dims inside it. A negative gap is a broadcast.
Dims strides_with_gaps(const Dims& sizes, const Dims& order, const Dims& gaps) {
  Dims strides = sizes;
  std::int64_t reach = 1;
  for (const std::int64_t dim : std::views::reverse(order)) {
    strides[dim] = gaps[dim] < 0 ? 0 : reach + gaps[dim];
    if (gaps[dim] >= 0 && sizes[dim] > 1) reach = strides[dim] * sizes[dim];
  }
  return strides;
}

Dims no_gaps(Dims sizes) {
  std::ranges::fill(sizes, 0);
  return sizes;
}

// Row-major, with the size-1 dims moved to random places.
Dims draw_size1_order(Random& random, const Dims& sizes) {
  Dims order;
  for (const bool is_size1 : {false, true}) {
    for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
      if ((sizes[dim] == 1) == is_size1) {
        order.insert(is_size1 ? random.below(order.size() + 1) : order.size(), dim);
      }
    }
  }
  return order;
}

// `shared` makes tensors of one rank take the same order, which many kernels demand.
void draw_layout(Random& random, Random shared, LayoutKind kind, CallTensor& tensor) {
  const std::size_t rank = tensor.sizes.size();
  Dims order = Dims::iota(rank);
  Dims gaps = no_gaps(tensor.sizes);
  if (kind == LayoutKind::ChannelsLast) {
    tensor.dim_order = channels_last_order(rank);
  } else if (kind == LayoutKind::Size1Order) {
    tensor.dim_order = draw_size1_order(shared, tensor.sizes);
  } else if (kind == LayoutKind::Permuted && rank >= 2) {
    if (shared.percent(25)) std::swap(order[rank - 1], order[rank - 2]);
    while (std::ranges::is_sorted(order)) shared.shuffle(order);
    tensor.dim_order = order;
  } else if (kind == LayoutKind::Offset) {
    tensor.storage_offset = random.one_of({1, 1, 2, 3, 17});
  } else if (rank > 0 &&
             (kind == LayoutKind::Gapped ||
              (kind == LayoutKind::Broadcast && !tensor.written && tensor.elements.empty()))) {
    if (random.percent(30)) {
      order = rank >= 4 && rank <= 5 && random.percent(60)
                  ? channels_last_order(rank)
                  : Dims(std::views::reverse(std::views::iota(std::int64_t{0}, std::ssize(order))));
    }
    for (std::int64_t count = random.one_of({1, 1, 2}); count > 0; --count) {
      random.entry(gaps) = kind == LayoutKind::Broadcast ? -1 : random.one_of({1, 1, 2, 3});
    }
    tensor.strides = strides_with_gaps(tensor.sizes, order, gaps);
    if (kind == LayoutKind::Gapped && random.percent(25)) {
      tensor.storage_offset = random.between(1, 5);
    }
  }
  if (std::ranges::is_sorted(tensor.dim_order)) tensor.dim_order.clear();
}

LayoutKind draw_kind(Random& random, Profile profile) {
  using enum LayoutKind;
  return profile == Profile::PyTorch
             ? random.pick(std::array{ChannelsLast, ChannelsLast, Permuted, Permuted, Permuted,
                                      Size1Order, Gapped, Gapped, Gapped, Offset, Broadcast})
             : random.pick(std::array{ChannelsLast, ChannelsLast, ChannelsLast, Permuted, Permuted,
                                      Permuted, Size1Order});
}

}  // namespace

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
  for (std::int64_t dim = 0; dim < std::ssize(tensor.strides); ++dim) {
    if (tensor.strides[dim] == 0 && tensor.sizes[dim] > 1 &&
        std::ranges::count(tensor.repeats, dim) == 0) {
      tensor.repeats.push_back(dim);
    }
  }
  tensor.dim_order.clear();
  tensor.strides.clear();
  tensor.storage_offset = 0;
}

void draw_layouts(Random& random, OperatorCall& call) {
  const std::size_t inputs = count_inputs(call);
  for (int attempt = 0; attempt < 8 && !call.tensors.empty() && is_row_major(call); ++attempt) {
    const LayoutKind kind = draw_kind(random, call.profile);
    const Random shared(random.bits(), 0);
    // All the tensors, one of them, the inputs, a random choice, or each with a kind of its own.
    const std::int64_t plan = random.one_of({0, 0, 0, 1, 1, 1, 2, 3, 4, 4});
    const std::size_t chosen = random.below(call.tensors.size());
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      make_row_major(call.tensors[i]);
      if (plan == 4) {
        const LayoutKind own = draw_kind(random, call.profile);
        if (random.percent(80)) draw_layout(random, Random(random.bits(), 0), own, call.tensors[i]);
      } else if (plan == 0 || (plan == 1 && i == chosen) || (plan == 2 && i < inputs) ||
                 (plan == 3 && random.percent(50))) {
        draw_layout(random, shared, kind, call.tensors[i]);
      }
    }
  }
}

std::vector<CallTensor> simple_layouts(const CallTensor& tensor) {
  if (tensor.sizes.contains(0)) return {};
  const std::int64_t rank = std::ssize(tensor.sizes);
  const Dims row_major = strides_of(tensor);
  std::vector<CallTensor> layouts;
  const auto add = [&](const Dims& order, const Dims& gaps) {
    CallTensor layout = tensor;
    layout.strides = strides_with_gaps(tensor.sizes, order, gaps);
    if (layout.strides != row_major && std::ranges::count(layouts, layout) == 0) {
      layouts.push_back(layout);
    }
  };
  // Channels-last is dim 1 moved innermost, and a transpose is the last dim but one.
  for (const std::int64_t place : {rank - 1, std::int64_t{0}}) {
    for (std::int64_t dim = rank; dim-- > 0;) {
      Dims order = Dims::iota(rank);
      order.erase(dim);
      order.insert(place, dim);
      add(order, no_gaps(tensor.sizes));
    }
  }
  add(Dims(std::views::reverse(std::views::iota(std::int64_t{0}, rank))), no_gaps(tensor.sizes));

  Dims broadcast = no_gaps(tensor.sizes);
  for (std::int64_t dim = rank; dim-- > 0;) {
    const bool may_repeat = tensor.sizes[dim] == 1 || std::ranges::count(tensor.repeats, dim) > 0;
    if (may_repeat) broadcast[dim] = -1;
    // A doubled stride, as in half of a fused tensor, stays aligned, and a gap of 1 does not.
    for (const std::int64_t gap : {row_major[dim], std::int64_t{1}, broadcast[dim]}) {
      Dims gaps = no_gaps(tensor.sizes);
      gaps[dim] = gap;
      add(Dims::iota(rank), gaps);
    }
  }
  add(Dims::iota(rank), broadcast);
  for (const std::int64_t offset : {64, 1}) layouts.emplace_back(tensor).storage_offset = offset;
  return layouts;
}

void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped) {
  if (sizes == tensor.sizes) return;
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
  tensor.sizes = sizes;
  tensor.elements.clear();
  tensor.repeats.clear();
  if (!tensor.strides.empty()) tensor.strides = strides_with_gaps(sizes, order, gaps);
  tensor.dim_order = !tensor.strides.empty() || std::ranges::is_sorted(order) ? Dims{} : order;
}

}  // namespace layoutcheck
