#include "fuzz/operators/random_layouts.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/stride_patterns.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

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

}  // namespace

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

}  // namespace layoutcheck
