#include "fuzz/rules/layout_rules.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

using reference::AtenLayout;
using reference::Refusal;
using reference::Request;

void set_order(const Request& request, Dims& order) {
  if (!request.dim_order.empty()) return order.assign(request.dim_order);
  order.assign(std::views::iota(std::size_t{0}, request.sizes.size()));
  if (request.strides.empty()) return;
  std::ranges::sort(order, [strides = request.strides](std::int64_t a, std::int64_t b) {
    return strides[a] != strides[b] ? strides[a] > strides[b] : a < b;
  });
}

// Innermost, a size-1 dim has stride 1 and changes no other.
Dims with_size1_dims_innermost(Dims others, IntList sizes) {
  for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    if (sizes[dim] == 1) others.push_back(dim);
  }
  return others;
}

// The only order that the given strides could pass in. It is a guess, for ATen to confirm.
std::optional<Dims> propose_order(const Request& request, Profile profile) {
  Dims left = without_size1_dims(Dims::iota(request.sizes.size()), request.sizes);
  Dims order;
  for (std::int64_t stride = 1; !left.empty();) {
    const auto next_stride = [&](std::int64_t dim) {
      return wrap_to(profile,
                     wrapping_multiply(stride, std::max<std::int64_t>(request.sizes[dim], 1)));
    };
    // Among equal strides, a dim that leaves the stride as it is has to go inside the others.
    std::optional<std::size_t> chosen;
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (request.strides[left[i]] == stride && (!chosen || next_stride(left[i]) == stride)) {
        chosen = i;
      }
    }
    if (!chosen) return std::nullopt;
    order.insert(0, left[*chosen]);
    stride = next_stride(left[*chosen]);
    left.erase(*chosen);
  }
  return with_size1_dims_innermost(order, request.sizes);
}

bool is_same_but_for_size1_dims(const Dims& a, const Dims& b, IntList sizes) {
  return std::ranges::is_permutation(a, b) &&
         without_size1_dims(a, sizes) == without_size1_dims(b, sizes);
}

// Row-major or channels-last, if `order` is neither yet differs from one only in where size-1 dims
// stand.
std::optional<Dims> conventional_twin(IntList sizes, const Dims& order) {
  if (std::ranges::is_sorted(order) || std::ranges::find(sizes, 1) == sizes.end()) {
    return std::nullopt;
  }
  Dims channels_last = sizes.size() == 4   ? Dims{0, 2, 3, 1}
                       : sizes.size() == 5 ? Dims{0, 2, 3, 4, 1}
                                           : Dims{};
  if (order == channels_last) return std::nullopt;
  const Dims others = without_size1_dims(order, sizes);
  if (std::ranges::is_sorted(others)) return Dims::iota(sizes.size());
  if (others == without_size1_dims(channels_last, sizes)) return channels_last;
  return std::nullopt;
}

bool has_negative(IntList values) {
  return std::ranges::any_of(values, [](std::int64_t value) { return value < 0; });
}

}  // namespace

Dims without_size1_dims(IntList dim_order, IntList sizes) {
  Dims kept;
  for (const std::int64_t dim : dim_order) {
    if (sizes[dim] != 1) kept.push_back(dim);
  }
  return kept;
}

// `product` is ATen's count of all the sizes. The running product peaks just before the first 0.
bool LayoutRules::count_fits(IntList sizes, std::optional<std::int64_t> product) const {
  const auto zero = std::ranges::find(sizes, 0);
  const auto peak =
      zero == sizes.end() ? product : reference::count_elements(sizes.first(zero - sizes.begin()));
  return peak && *peak <= limits_.numel;
}

std::expected<std::int64_t, Reason> LayoutRules::count(IntList sizes) const {
  if (has_negative(sizes)) return std::unexpected(Reason::NegativeSize);
  const auto product = reference::count_elements(sizes);
  if (!product || !count_fits(sizes, product)) return std::unexpected(Reason::NumelOverflow);
  return *product;
}

std::optional<Reason> LayoutRules::check_arguments(const Request& request, const AtenLayout& aten,
                                                   CheckedLayout& layout) const {
  layout.strides_wrap = layout.took_leeway = false;
  layout.order_hazard.reset();
  const auto holds = [&](std::int64_t value) { return limits_.holds(value); };
  if (!std::ranges::all_of(request.sizes, holds) || !std::ranges::all_of(request.strides, holds)) {
    return Reason::ValueRange;
  }
  const bool has_order = !request.dim_order.empty();
  if (has_order && request.dim_order.size() != request.sizes.size()) return Reason::DimOrderLength;
  if (aten.refusal == Refusal::StridesLength) return Reason::StridesLength;
  if (request.sizes.size() > kMaxRank) return Reason::RankLimit;
  // Given strides, PyTorch has not looked at the order.
  if (aten.refusal == Refusal::OrderInvalid ||
      (has_order && !request.strides.empty() && !reference::is_dim_order(request.dim_order))) {
    return Reason::DimOrderInvalid;
  }
  if (has_negative(request.sizes)) return Reason::NegativeSize;
  if (aten.refusal == Refusal::CountOverflow || !count_fits(request.sizes, aten.numel)) {
    return Reason::NumelOverflow;
  }
  layout.numel = aten.numel;
  set_order(request, layout.dim_order);
  return std::nullopt;
}

// `same_order` is PyTorch's dense layout in `layout.dim_order`, if it has been asked for already.
std::optional<Reason> LayoutRules::check_in_order(const Request& request,
                                                  const AtenLayout* same_order, DenseCall call,
                                                  CheckedLayout& layout) const {
  if (same_order != nullptr) {
    layout.strides = same_order->strides;
    layout.strides_wrap = false;
  } else {
    const reference::DenseStrides dense = reference::dense_strides(request.sizes, layout.dim_order);
    layout.strides = dense.values;
    layout.strides_wrap = dense.overflowed;
  }
  for (std::int64_t& stride : layout.strides) {
    layout.strides_wrap |= !limits_.holds(stride);
    stride = wrap_to(profile_, stride);
  }
  if (layout.strides_wrap && call.refuses_wrap) return Reason::StrideOverflow;
  for (std::size_t dim = 0; dim < request.strides.size(); ++dim) {
    if (request.sizes[dim] != 1 && request.strides[dim] != layout.strides[dim]) {
      layout.mismatched_dim = dim;
      return Reason::StrideMismatch;
    }
  }

  const auto nbytes = reference::count_bytes(layout.numel, request.dtype);
  if (!nbytes || *nbytes > limits_.nbytes) return Reason::NbytesOverflow;
  layout.nbytes = *nbytes;
  const std::int64_t held = request.buffer_bytes.value_or(*nbytes);
  if ((call.buffer == DenseCall::Buffer::Exact && held != *nbytes) ||
      (call.buffer == DenseCall::Buffer::AtLeast && held < *nbytes)) {
    return Reason::BufferSize;
  }
  return std::nullopt;
}

// A refusal is a hazard where another order would have passed.
void LayoutRules::try_other_orders(const Request& request, DenseCall call,
                                   CheckedLayout& layout) const {
  const auto passes_in = [&](const Dims& order, Hazard hazard) {
    CheckedLayout other = layout;
    other.dim_order = order;
    other.took_leeway = true;
    other.refusal = check_in_order(request, nullptr, call, other);
    if (other.refusal) return false;
    if (leeway_.avoids_order_hazards) {
      layout = other;
    } else {
      layout.order_hazard = hazard;
    }
    return true;
  };
  if (layout.refusal == Reason::StrideOverflow && std::ranges::count(request.sizes, 1) > 0 &&
      passes_in(with_size1_dims_innermost(without_size1_dims(layout.dim_order, request.sizes),
                                          request.sizes),
                Hazard::OrderDependent)) {
    return;
  }
  if (!request.dim_order.empty() || request.strides.empty()) return;
  if (std::ranges::is_permutation(leeway_.preferred_order, layout.dim_order) &&
      passes_in(leeway_.preferred_order, Hazard::TieRejected)) {
    return;
  }
  if (const auto order = propose_order(request, profile_)) passes_in(*order, Hazard::TieRejected);
}

// Notes a tie-order hazard, or takes the leeway that it gives. True if the order has changed.
bool LayoutRules::moves_size1_dims(const Request& request, CheckedLayout& layout) const {
  const auto twin = conventional_twin(request.sizes, layout.dim_order);
  if (!twin) return false;
  if (!leeway_.avoids_order_hazards || !request.dim_order.empty()) {
    layout.order_hazard = Hazard::TieOrder;
    return false;
  }
  const bool will_do =
      is_same_but_for_size1_dims(leeway_.preferred_order, layout.dim_order, request.sizes);
  layout.dim_order = will_do ? leeway_.preferred_order : *twin;
  layout.took_leeway = true;
  return true;
}

void LayoutRules::check_dense(const Request& request, const AtenLayout& aten, DenseCall call,
                              CheckedLayout& layout) const {
  layout.refusal = check_arguments(request, aten, layout);
  if (layout.refusal) return;
  const bool has_dense_strides = request.strides.empty() && aten.refusal != Refusal::EmptyOverflow;
  layout.refusal = check_in_order(request, has_dense_strides ? &aten : nullptr, call, layout);
  if (layout.refusal == Reason::StrideOverflow || layout.refusal == Reason::StrideMismatch) {
    try_other_orders(request, call, layout);
  } else if (!layout.refusal && moves_size1_dims(request, layout)) {
    call.refuses_wrap = false;  // Wherever it puts them, their strides are not compared.
    layout.refusal = check_in_order(request, nullptr, call, layout);
  }
}

void LayoutRules::check_view(const Request& request, const AtenLayout& aten,
                             CheckedLayout& layout) const {
  layout.refusal = [&]() -> std::optional<Reason> {
    if (const auto refusal = check_arguments(request, aten, layout)) return refusal;
    if (aten.refusal == Refusal::NegativeStride) return Reason::NegativeStride;
    if (aten.refusal == Refusal::NegativeOffset) return Reason::NegativeOffset;
    if (aten.refusal == Refusal::BytesOverflow || aten.nbytes > limits_.nbytes) {
      return Reason::NbytesOverflow;
    }
    if (aten.refusal == Refusal::OutOfBounds) return Reason::OutOfBounds;
    auto strides_in_order =
        layout.dim_order |
        std::views::filter([&](std::int64_t dim) { return request.sizes[dim] > 1; }) |
        std::views::transform([&](std::int64_t dim) { return aten.strides[dim]; });
    if (std::ranges::is_sorted(strides_in_order, std::greater{})) return std::nullopt;
    return Reason::DimOrderMismatch;
  }();
  if (layout.refusal) return;
  layout.strides = aten.strides;
  layout.nbytes = aten.nbytes;
  moves_size1_dims(request, layout);
}

bool allows_destination(IntList sizes, const CheckedLayout& view) {
  if (view.numel == 0) return true;
  Dims inner_sizes;
  Dims inner_strides;
  for (const std::int64_t dim : std::views::reverse(view.dim_order)) {
    if (sizes[dim] > 1 && view.strides[dim] < reference::span_of(inner_sizes, inner_strides)) {
      return false;
    }
    inner_sizes.push_back(sizes[dim]);
    inner_strides.push_back(view.strides[dim]);
  }
  return true;
}

}  // namespace layoutcheck
