#include "fuzz/rules/layout_rules.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/grade/mismatch.h"

namespace layoutcheck {
namespace {

using reference::Refusal;
using reference::Request;

Dims order_of(const Request& request) {
  if (!request.dim_order.empty()) return request.dim_order;
  Dims order = Dims::iota(request.sizes.size());
  if (!request.strides.empty()) {
    std::ranges::sort(order, [strides = request.strides](std::int64_t a, std::int64_t b) {
      return strides[a] != strides[b] ? strides[a] > strides[b] : a < b;
    });
  }
  return order;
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

}  // namespace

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

// `product` is ATen's count of all the sizes. The running product peaks just before the first 0.
bool LayoutPolicy::count_fits(IntList sizes, std::optional<std::int64_t> product) const {
  const auto zero = std::ranges::find(sizes, 0);
  const auto peak =
      zero == sizes.end() ? product : shapes_.numel(sizes.first(zero - sizes.begin()));
  return peak && *peak <= limits_.numel;
}

std::expected<std::int64_t, Reason> LayoutPolicy::count(IntList sizes) {
  reference::Answer answer;
  shapes_.empty_permuted({sizes}, answer);
  if (answer.refusal == Refusal::NegativeSize) return std::unexpected(Reason::NegativeSize);
  if (answer.refusal == Refusal::CountOverflow || !count_fits(sizes, answer.numel)) {
    return std::unexpected(Reason::NumelOverflow);
  }
  return answer.numel;
}

std::optional<Reason> LayoutPolicy::check_arguments(const Request& request, Ruling& ruling) const {
  ruling.strides_wrap = ruling.took_leeway = false;
  ruling.order_hazard.reset();
  const auto holds = [&](std::int64_t value) { return limits_.holds(value); };
  if (!std::ranges::all_of(request.sizes, holds) || !std::ranges::all_of(request.strides, holds)) {
    return Reason::ValueRange;
  }
  const std::optional<Refusal> refusal = ruling.pytorch.refusal;
  if (refusal == Refusal::OrderLength) return Reason::DimOrderLength;
  if (refusal == Refusal::StridesLength) return Reason::StridesLength;
  if (request.sizes.size() > kMaxRank) return Reason::RankLimit;
  if (refusal == Refusal::OrderInvalid) return Reason::DimOrderInvalid;
  if (refusal == Refusal::NegativeSize) return Reason::NegativeSize;
  if (refusal == Refusal::CountOverflow || !count_fits(request.sizes, ruling.pytorch.numel)) {
    return Reason::NumelOverflow;
  }
  ruling.numel = ruling.pytorch.numel;
  ruling.dim_order = order_of(request);
  return std::nullopt;
}

std::optional<Reason> LayoutPolicy::check_in_order(const Request& request, DenseCall call,
                                                   Ruling& ruling) {
  // With no strides given, PyTorch has already been asked for these very strides.
  const bool is_known = request.strides.empty() && !ruling.took_leeway &&
                        ruling.pytorch.refusal != Refusal::EmptyOverflow;
  if (is_known) {
    ruling.strides = ruling.pytorch.strides;
    ruling.strides_wrap = false;
  } else {
    const reference::DenseStrides dense = shapes_.dense_strides(request.sizes, ruling.dim_order);
    ruling.strides = dense.values;
    ruling.strides_wrap = dense.overflowed;
  }
  for (std::int64_t& stride : ruling.strides) {
    ruling.strides_wrap |= !limits_.holds(stride);
    stride = wrap_to(profile_, stride);
  }
  if (ruling.strides_wrap && call.refuses_wrap) return Reason::StrideOverflow;
  for (std::size_t dim = 0; dim < request.strides.size(); ++dim) {
    if (request.sizes[dim] != 1 && request.strides[dim] != ruling.strides[dim]) {
      return Reason::StrideMismatch;
    }
  }

  if (is_known && ruling.pytorch.refusal == Refusal::BytesOverflow) return Reason::NbytesOverflow;
  const auto nbytes =
      is_known ? ruling.pytorch.nbytes : shapes_.nbytes(ruling.numel, request.dtype);
  if (!nbytes || *nbytes > limits_.nbytes) return Reason::NbytesOverflow;
  ruling.nbytes = *nbytes;
  const std::int64_t held = request.buffer_bytes.value_or(*nbytes);
  if ((call.buffer == DenseCall::Buffer::Exact && held != *nbytes) ||
      (call.buffer == DenseCall::Buffer::AtLeast && held < *nbytes)) {
    return Reason::BufferSize;
  }
  return std::nullopt;
}

// A refusal is a hazard where another order would have passed.
void LayoutPolicy::try_other_orders(const Request& request, DenseCall call, Ruling& ruling) {
  const auto passes_in = [&](const Dims& order, Hazard hazard) {
    Ruling other = ruling;
    other.dim_order = order;
    other.took_leeway = true;
    other.refusal = check_in_order(request, call, other);
    if (other.refusal) return false;
    if (leeway_.avoids_order_hazards) {
      ruling = other;
    } else {
      ruling.order_hazard = hazard;
    }
    return true;
  };
  if (ruling.refusal == Reason::StrideOverflow && std::ranges::count(request.sizes, 1) > 0 &&
      passes_in(with_size1_dims_innermost(without_size1_dims(ruling.dim_order, request.sizes),
                                          request.sizes),
                Hazard::OrderDependent)) {
    return;
  }
  if (!request.dim_order.empty() || request.strides.empty()) return;
  if (std::ranges::is_permutation(leeway_.preferred_order, ruling.dim_order) &&
      passes_in(leeway_.preferred_order, Hazard::TieRejected)) {
    return;
  }
  if (const auto order = propose_order(request, profile_)) passes_in(*order, Hazard::TieRejected);
}

// Notes a tie-order hazard, or takes the leeway that it gives. True if the order has changed.
bool LayoutPolicy::moves_size1_dims(const Request& request, Ruling& ruling) const {
  const auto twin = conventional_twin(request.sizes, ruling.dim_order);
  if (!twin) return false;
  if (!leeway_.avoids_order_hazards || !request.dim_order.empty()) {
    ruling.order_hazard = Hazard::TieOrder;
    return false;
  }
  const bool will_do =
      is_same_but_for_size1_dims(leeway_.preferred_order, ruling.dim_order, request.sizes);
  ruling.dim_order = will_do ? leeway_.preferred_order : *twin;
  ruling.took_leeway = true;
  return true;
}

void LayoutPolicy::rule_dense(const Request& request, DenseCall call, Ruling& ruling) {
  if (request.strides.empty()) {
    shapes_.empty_permuted(request, ruling.pytorch);
  } else {
    shapes_.as_strided(request, ruling.pytorch);
  }
  ruling.refusal = check_arguments(request, ruling);
  if (ruling.refusal) return;
  ruling.refusal = check_in_order(request, call, ruling);
  if (ruling.refusal == Reason::StrideOverflow || ruling.refusal == Reason::StrideMismatch) {
    try_other_orders(request, call, ruling);
  } else if (!ruling.refusal && moves_size1_dims(request, ruling)) {
    call.refuses_wrap = false;  // Wherever it puts them, their strides are not compared.
    ruling.refusal = check_in_order(request, call, ruling);
  }
}

void LayoutPolicy::rule_view(const Request& request, Ruling& ruling) {
  reference::Answer& pytorch = ruling.pytorch;
  shapes_.as_strided(request, pytorch);
  ruling.refusal = [&]() -> std::optional<Reason> {
    if (const auto refusal = check_arguments(request, ruling)) return refusal;
    if (pytorch.refusal == Refusal::NegativeStride) return Reason::NegativeStride;
    if (pytorch.refusal == Refusal::NegativeOffset) return Reason::NegativeOffset;
    if (pytorch.refusal == Refusal::BytesOverflow || pytorch.nbytes > limits_.nbytes) {
      return Reason::NbytesOverflow;
    }
    if (pytorch.refusal == Refusal::OutOfBounds) return Reason::OutOfBounds;
    auto strides_in_order =
        ruling.dim_order |
        std::views::filter([&](std::int64_t dim) { return request.sizes[dim] > 1; }) |
        std::views::transform([&](std::int64_t dim) { return pytorch.strides[dim]; });
    if (std::ranges::is_sorted(strides_in_order, std::greater{})) return std::nullopt;
    // No PyTorch tensor has both these strides and this order.
    pytorch.refusal = Refusal::OrderInvalid;
    return Reason::DimOrderMismatch;
  }();
  if (ruling.refusal) return;
  ruling.strides = pytorch.strides;
  ruling.nbytes = pytorch.nbytes;
  moves_size1_dims(request, ruling);
}

bool LayoutPolicy::allows_destination(IntList sizes, const Ruling& view) {
  if (view.numel == 0) return true;
  Dims inner_sizes;
  Dims inner_strides;
  for (const std::int64_t dim : std::views::reverse(view.dim_order)) {
    if (sizes[dim] > 1 && view.strides[dim] < shapes_.span(inner_sizes, inner_strides)) {
      return false;
    }
    inner_sizes.push_back(sizes[dim]);
    inner_strides.push_back(view.strides[dim]);
  }
  return true;
}

}  // namespace layoutcheck
