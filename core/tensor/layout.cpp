#include "layoutcheck/tensor/layout.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "layoutcheck/tensor/widths.h"

namespace layoutcheck {
namespace {

template <class T>
constexpr std::int64_t kLargest = std::numeric_limits<T>::max();

template <class Size>
[[gnu::always_inline]] inline Status check_range(IntList values) {
  for (std::size_t dim = 0; dim < values.size(); ++dim) {
    if (!std::in_range<Size>(values[dim])) {
      return refuse_dim(Reason::ValueRange, dim, values[dim], kLargest<Size>);
    }
  }
  return {};
}

Status check_permutation(IntList order) {
  const std::int64_t rank = std::ssize(order);
  std::uint64_t seen = 0;
  for (std::int64_t position = 0; position < rank; ++position) {
    const std::int64_t named = order[position];
    if (named < 0 || named >= rank || (seen >> named & 1U) != 0) {
      return refuse_dim(Reason::DimOrderInvalid, position, named, rank - 1);
    }
    seen |= std::uint64_t{1} << named;
  }
  return {};
}

[[gnu::always_inline]] inline void sort_by_strides(IntList strides, Dims& order) {
  order.resize_for_overwrite(strides.size());
  std::int64_t* const sorted = order.data();
  // An insertion sort is stable, and unlike std::stable_sort it never allocates.
  for (std::int64_t dim = 0; dim < std::ssize(strides); ++dim) {
    std::int64_t slot = dim;
    for (; slot > 0 && strides[sorted[slot - 1]] < strides[dim]; --slot) {
      sorted[slot] = sorted[slot - 1];
    }
    sorted[slot] = dim;
  }
}

constexpr auto kRowMajor = [] {
  std::array<std::int64_t, kMaxPyTorchRank> order{};
  for (std::int64_t next = 0; std::int64_t& dim : order) dim = next++;
  return order;
}();

enum class Strides : std::uint8_t { Optional, Required };

// What dense layouts and views share: the lengths, the rank and the dim order.
[[gnu::always_inline]] inline Status resolve_order(const LayoutArgs& args, Strides strides,
                                                   Profile profile, Layout& layout) {
  const std::int64_t rank = std::ssize(args.sizes);
  if (!args.dim_order.empty() && std::ssize(args.dim_order) != rank) {
    return refuse(Reason::DimOrderLength, std::ssize(args.dim_order), rank);
  }
  if ((strides == Strides::Required || !args.strides.empty()) && std::ssize(args.strides) != rank) {
    return refuse(Reason::StridesLength, std::ssize(args.strides), rank);
  }
  const std::int64_t most = profile == Profile::PyTorch ? kMaxPyTorchRank : kMaxRank;
  if (rank > most) return refuse(Reason::RankLimit, rank, most);

  if (!args.dim_order.empty()) {
    LAYOUTCHECK_TRY(check_permutation(args.dim_order));
    layout.dim_order.assign(args.dim_order);
  } else if (!args.strides.empty()) {
    sort_by_strides(args.strides, layout.dim_order);
  } else {
    layout.dim_order.assign(std::span(kRowMajor).first(args.sizes.size()));
  }
  layout.sizes.assign(args.sizes);
  return {};
}

// PyTorch counts in unsigned integers, so ahead of a 0 the running product may reach 2^64 - 1.
bool is_empty_to_pytorch(IntList sizes) {
  std::uint64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(count, size, &count)) return false;
  }
  return count == 0;
}

template <class Types>
[[gnu::always_inline]] inline Result<std::int64_t> count_in(IntList sizes, Profile profile) {
  using Count = Types::Count;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] < 0) return refuse_dim(Reason::NegativeSize, dim, sizes[dim]);
  }
  Count count = 1;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (__builtin_mul_overflow(count, static_cast<Count>(sizes[dim]), &count)) {
      if (profile == Profile::PyTorch && is_empty_to_pytorch(sizes)) return 0;
      return refuse_dim(Reason::NumelOverflow, dim, sizes[dim], kLargest<Count>);
    }
  }
  return count;
}

// Writes the wrapped dense strides. Returns the innermost dim whose stride did not fit, if any.
template <class Types>
[[gnu::always_inline]] inline std::int64_t write_dense_strides(Layout& layout) {
  using Stride = Types::Size;
  layout.strides.resize_for_overwrite(layout.sizes.size());
  const IntList sizes = layout.sizes;
  std::int64_t* const strides = layout.strides.data();
  std::int64_t first_wrapped = Error::kNoDim;
  Stride stride = 1;
  bool wrapped = false;
  for (const std::int64_t dim : std::views::reverse(IntList(layout.dim_order))) {
    if (wrapped && first_wrapped == Error::kNoDim) first_wrapped = dim;
    strides[dim] = stride;
    wrapped = __builtin_mul_overflow(stride, std::max<Stride>(static_cast<Stride>(sizes[dim]), 1),
                                     &stride);
  }
  return first_wrapped;
}

template <class Types>
Result<std::int64_t> span_bytes_in(const Layout& layout, std::int64_t offset, ScalarType dtype) {
  using Bytes = Types::Bytes;
  if (layout.numel == 0) return 0;
  Bytes span = 0;
  bool overflowed = __builtin_add_overflow(offset, 1, &span);
  for (std::size_t dim = 0; dim < layout.sizes.size(); ++dim) {
    Bytes reach = 0;
    overflowed |= __builtin_mul_overflow(layout.sizes[dim] - 1, layout.strides[dim], &reach);
    overflowed |= __builtin_add_overflow(span, reach, &span);
  }
  overflowed |= __builtin_mul_overflow(span, item_size(dtype), &span);
  if (overflowed) return refuse(Reason::NbytesOverflow, layout.numel, kLargest<Bytes>);
  return span;
}

Status check_order_matches_strides(const Layout& layout) {
  std::int64_t outer_stride = kLargest<std::int64_t>;
  for (const std::int64_t dim : layout.dim_order) {
    if (layout.sizes[dim] <= 1) continue;
    if (layout.strides[dim] > outer_stride) {
      return refuse_dim(Reason::DimOrderMismatch, dim, layout.strides[dim], outer_stride);
    }
    outer_stride = layout.strides[dim];
  }
  return {};
}

Status check_dtype(ScalarType dtype) {
  if (!is_valid(dtype)) return refuse(Reason::DtypeInvalid, std::to_underlying(dtype));
  return {};
}

}  // namespace

[[gnu::flatten]] Status checked_strides(Layout& layout, Profile profile) {
  return with_widths(profile, [&]<class Types>(Types) -> Status {
    const std::int64_t dim = write_dense_strides<Types>(layout);
    if (dim == Error::kNoDim) return {};
    return refuse_dim(Reason::StrideOverflow, dim, layout.strides[dim],
                      kLargest<typename Types::Size>);
  });
}

[[gnu::flatten]] Status wrapped_strides(Layout& layout, Profile profile) {
  with_widths(profile, [&]<class Types>(Types) { write_dense_strides<Types>(layout); });
  return {};
}

Status check_value_range(const LayoutArgs& args, Profile profile) {
  return with_widths(profile, [&]<class Types>(Types) -> Status {
    LAYOUTCHECK_TRY(check_range<typename Types::Size>(args.sizes));
    return check_range<typename Types::Size>(args.strides);
  });
}

Result<std::int64_t> count_elements(IntList sizes, Profile profile) {
  return with_widths(profile, [&]<class Types>(Types) { return count_in<Types>(sizes, profile); });
}

Result<std::int64_t> count_bytes(std::int64_t numel, ScalarType dtype, Profile profile) {
  LAYOUTCHECK_TRY(check_dtype(dtype));
  return with_widths(profile, [&]<class Types>(Types) -> Result<std::int64_t> {
    typename Types::Bytes bytes = 0;
    if (__builtin_mul_overflow(numel, item_size(dtype), &bytes)) {
      return refuse(Reason::NbytesOverflow, numel, kLargest<typename Types::Bytes>);
    }
    return bytes;
  });
}

Status resolve_layout(const LayoutArgs& args, Profile profile, StrideRule rule, Layout& layout) {
  return with_widths(profile, [&]<class Types>(Types) -> Status {
    LAYOUTCHECK_TRY(check_range<typename Types::Size>(args.sizes));
    LAYOUTCHECK_TRY(check_range<typename Types::Size>(args.strides));
    LAYOUTCHECK_TRY(resolve_order(args, Strides::Optional, profile, layout));
    const auto numel = count_in<Types>(args.sizes, profile);
    LAYOUTCHECK_TRY(numel);
    layout.numel = *numel;
    LAYOUTCHECK_TRY(rule(layout, profile));
    const IntList dense = layout.strides;
    for (std::size_t dim = 0; dim < args.strides.size(); ++dim) {
      if (args.strides[dim] != dense[dim] && args.sizes[dim] != 1) {
        return refuse_dim(Reason::StrideMismatch, dim, args.strides[dim], dense[dim]);
      }
    }
    return {};
  });
}

Result<std::int64_t> resolve_view(const LayoutArgs& args, std::int64_t storage_offset,
                                  ScalarType dtype, std::optional<std::int64_t> buffer_bytes,
                                  Profile profile, Layout& layout) {
  LAYOUTCHECK_TRY(check_value_range(args, profile));
  LAYOUTCHECK_TRY(resolve_order(args, Strides::Required, profile, layout));
  const auto numel = count_elements(args.sizes, profile);
  LAYOUTCHECK_TRY(numel);
  layout.numel = *numel;
  for (std::size_t dim = 0; dim < args.strides.size(); ++dim) {
    if (args.strides[dim] < 0) return refuse_dim(Reason::NegativeStride, dim, args.strides[dim]);
  }
  layout.strides.assign(args.strides);
  if (storage_offset < 0) return refuse(Reason::NegativeOffset, storage_offset);
  LAYOUTCHECK_TRY(check_dtype(dtype));
  const auto needed = with_widths(profile, [&]<class Types>(Types) {
    return span_bytes_in<Types>(layout, storage_offset, dtype);
  });
  LAYOUTCHECK_TRY(needed);
  if (buffer_bytes && *buffer_bytes < *needed) {
    return refuse(Reason::OutOfBounds, *buffer_bytes, *needed);
  }
  LAYOUTCHECK_TRY(check_order_matches_strides(layout));
  return needed;
}

Dims order_by_strides(IntList strides) {
  Dims order;
  sort_by_strides(strides, order);
  return order;
}

bool is_exhaustive(const Layout& layout) {
  if (layout.numel == 0) return true;
  std::int64_t packed = 1;
  for (const std::int64_t dim : std::views::reverse(layout.dim_order)) {
    if (layout.sizes[dim] != 1 && layout.strides[dim] != packed) return false;
    packed *= layout.sizes[dim];
  }
  return true;
}

bool is_provably_unique(const Layout& layout) {
  if (layout.numel == 0) return true;
  std::int64_t reach = 0;
  for (const std::int64_t dim : std::views::reverse(layout.dim_order)) {
    if (layout.sizes[dim] == 1) continue;
    if (layout.strides[dim] <= reach) return false;
    reach += (layout.sizes[dim] - 1) * layout.strides[dim];
  }
  return true;
}

}  // namespace layoutcheck
