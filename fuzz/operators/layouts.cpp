#include "fuzz/operators/layouts.h"

#include <algorithm>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/special_values.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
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

Dims strides_with_gap(const Dims& sizes, const Dims& order, std::int64_t dim, std::int64_t gap) {
  Dims gaps = no_gaps(sizes);
  gaps[dim] = gap;
  return strides_with_gaps(sizes, order, gaps);
}

Dims order_with(std::size_t rank, std::int64_t dim, std::size_t place) {
  Dims order = Dims::iota(rank);
  order.erase(dim);
  order.insert(place, dim);
  return order;
}

// Channels-last is dim 1 moved innermost, and a transpose is the last dim but one.
std::vector<Dims> simple_orders(std::size_t rank) {
  std::vector<Dims> orders;
  for (const std::size_t place : {rank - 1, std::size_t{0}}) {
    for (auto dim = static_cast<std::int64_t>(rank); dim-- > 0;) {
      orders.push_back(order_with(rank, dim, place));
    }
  }
  std::ranges::reverse(orders.emplace_back(Dims::iota(rank)));
  return orders;
}

// Each dim broadcast, and all.
std::vector<Dims> broadcast_strides(const Dims& sizes) {
  const Dims plain = Dims::iota(sizes.size());
  std::vector<Dims> choices;
  for (const std::int64_t dim : std::views::reverse(plain)) {
    choices.push_back(strides_with_gap(sizes, plain, dim, -1));
  }
  choices.push_back(no_gaps(sizes));
  return choices;
}

// Windows that start one element apart, and half a window apart.
std::vector<Dims> window_strides(const Dims& sizes) {
  std::vector<Dims> choices;
  const Dims dense = strides_with_gaps(sizes, Dims::iota(sizes.size()), no_gaps(sizes));
  for (std::size_t dim = 0; dim + 1 < sizes.size(); ++dim) {
    for (const std::int64_t hop : {std::int64_t{1}, (sizes[dim + 1] + 1) / 2}) {
      choices.emplace_back(dense)[dim] = hop * dense[dim + 1];
    }
  }
  return choices;
}

// The dim is outermost, and its stride is the first aligned one past `limit`.
Dims strides_past(const Dims& sizes, std::int64_t dim, std::int64_t limit) {
  Dims strides = strides_with_gaps(sizes, order_with(sizes.size(), dim, 0), no_gaps(sizes));
  strides[dim] = ((std::max(limit, strides[dim]) / 64) + 1) * 64;
  return strides;
}

// A position that wraps in 32 bits is up to this far below the first, and must still be in the
// buffer. So a far tensor has it as its offset.
constexpr std::int64_t kWrap = std::int64_t{1} << 31U;

// Each takes the last position along one dim past 2^31 or 2^32.
std::vector<Dims> far_strides(const Dims& sizes, std::int64_t most_rows) {
  std::vector<Dims> choices;
  for (const std::int64_t dim : Dims::iota(sizes.size())) {
    if (sizes[dim] < 2) continue;
    choices.push_back(strides_past(sizes, dim, kWrap / (sizes[dim] - 1)));
    choices.push_back(strides_past(sizes, dim, 2 * kWrap / (sizes[dim] - 1)));
    // A kernel may count positions in 64 bits, and still keep the stride in 32.
    if (sizes[dim] <= most_rows) choices.push_back(strides_past(sizes, dim, 2 * kWrap));
  }
  return choices;
}

// The kinds after `Broadcast`, each in the tensors that can have it.
void draw_rare_layout(Random& random, Random shared, LayoutKind kind, CallTensor& tensor) {
  using enum LayoutKind;
  constexpr std::int64_t kMostElements = 2500;
  constexpr std::int64_t kMostRows = 16;  // Each takes a page, and three page tables.
  const bool is_small = !tensor.sizes.contains(0) && rough_numel(tensor.sizes) <= kMostElements;
  if (kind == Overlapping && is_small && tensor.sizes.size() >= 2 && !tensor.written &&
      tensor.elements.empty()) {
    tensor.strides = shared.pick(window_strides(tensor.sizes));
    tensor.elements = numbers_in(tensor);  // So that a target needs no rule for them.
  } else if (kind == Far && is_small) {
    std::vector<Dims> choices = far_strides(tensor.sizes, kMostRows);
    std::erase_if(
        choices, [](const Dims& strides) { return std::ranges::max(strides) < kWrap / kMostRows; });
    if (choices.empty()) return;
    tensor.strides = shared.pick(choices);
    tensor.storage_offset = kWrap;
  } else if ((kind == Conjugate || kind == Negative) && is_floating(number_type(tensor.dtype))) {
    (kind == Conjugate && is_complex(tensor.dtype) ? tensor.is_conjugate : tensor.is_negative) =
        true;
    // `mH` is a conjugate and a transpose, and the `imag` of a conjugate is negative and gapped.
    if (shared.percent(50)) {
      draw_layout(random, shared, tensor.is_conjugate ? Permuted : Gapped, tensor);
    }
  }
}

LayoutKind draw_kind(Random& random, Profile profile, LayoutSet set) {
  using enum LayoutKind;
  if (profile == Profile::PyTorch && set == LayoutSet::All && random.percent(25)) {
    return random.pick(std::array{Overlapping, Overlapping, Far, Conjugate, Conjugate, Negative});
  }
  return profile == Profile::PyTorch
             ? random.pick(std::array{ChannelsLast, ChannelsLast, Permuted, Permuted, Permuted,
                                      Size1Order, Gapped, Gapped, Gapped, Offset, Broadcast})
             : random.pick(std::array{ChannelsLast, ChannelsLast, ChannelsLast, Permuted, Permuted,
                                      Permuted, Size1Order});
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

void draw_layouts(Random& random, OperatorCall& call, LayoutSet set) {
  const auto lay_out = [&](const Random& shared, LayoutKind kind, CallTensor& tensor) {
    (kind > LayoutKind::Broadcast ? draw_rare_layout : draw_layout)(random, shared, kind, tensor);
  };
  const std::size_t inputs = count_inputs(call);
  for (int attempt = 0; attempt < 8 && !call.tensors.empty() && is_row_major(call); ++attempt) {
    const LayoutKind kind = draw_kind(random, call.profile, set);
    const Random shared(random.bits(), 0);
    // All the tensors, one of them, the inputs, a random choice, or each with a kind of its own.
    const std::int64_t plan = random.one_of({0, 0, 0, 1, 1, 1, 2, 3, 4, 4});
    const std::size_t chosen = random.below(call.tensors.size());
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      make_row_major(call.tensors[i]);
      if (plan == 4) {
        const LayoutKind own = draw_kind(random, call.profile, set);
        if (random.percent(80)) lay_out(Random(random.bits(), 0), own, call.tensors[i]);
      } else if (plan == 0 || (plan == 1 && i == chosen) || (plan == 2 && i < inputs) ||
                 (plan == 3 && random.percent(50))) {
        lay_out(shared, kind, call.tensors[i]);
      }
    }
  }
}

void draw_nth_layouts(Random& random, int nth, OperatorCall& call) {
  if (nth > 1) return draw_layouts(random, call, LayoutSet::All);
  for (CallTensor& tensor : call.tensors) {
    const bool is_index =
        tensor.dtype == ScalarType::Long && call.tensors[0].dtype != ScalarType::Long;
    if (nth == 0 || !is_index) tensor.dim_order = channels_last_order(tensor.sizes.size());
  }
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
