#include "reference/shapes.h"

#include <ATen/EmptyTensor.h>
#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>

#include <c10/util/TypeSafeSignMath.h>
#include <c10/util/safe_numerics.h>
#include <c10/util/strides.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

// A refusal costs ATen a thousand times what a pass does, as it throws, and the same few bad lists
// come again and again. This keeps the latest ones that a check refused.
class RefusedLists {
 public:
  template <class Check>
  [[gnu::always_inline]] bool passes(IntList values, const Check& check) {
    std::uint64_t hash = 0;
    for (const std::int64_t value : values) hash = (hash + 1 + value) * 0x9E3779B97F4A7C15U;
    Entry& entry = entries_[hash >> (64U - kBits)];
    if (entry.hash == hash && !values.empty() && std::ranges::equal(entry.values, values)) {
      return false;
    }
    if (reference::passes(check)) return true;
    entry = {hash, {values.begin(), values.end()}};
    return false;
  }

 private:
  struct Entry {
    std::uint64_t hash = 0;
    std::vector<std::int64_t> values;
  };
  static constexpr unsigned kBits = 12;

  std::array<Entry, std::size_t{1} << kBits> entries_;
};

bool none_negative(IntList values) {
  bool any = false;
  for (const std::int64_t value : values) any |= c10::is_negative(value);
  return !any;
}

// The product by which a tensor counts its elements and bytes, which reports an overflow where
// its callers would throw.
[[gnu::always_inline]] inline std::optional<std::int64_t> checked_product(IntList factors) {
  std::uint64_t product = 0;
  const bool overflowed = c10::safe_multiplies_u64(factors, &product);
  if (overflowed || !std::in_range<std::int64_t>(product)) return std::nullopt;
  return static_cast<std::int64_t>(product);
}

std::optional<Refusal> check_dense_arguments(const Request& request) {
  if (!request.dim_order.empty()) {
    if (request.dim_order.size() != request.sizes.size()) return Refusal::OrderLength;
    if (!is_dim_order(request.dim_order)) return Refusal::OrderInvalid;
  }
  if (!none_negative(request.sizes)) return Refusal::NegativeSize;
  return std::nullopt;
}

void to_memory_order(IntList sizes, IntList order, Dims& physical) {
  physical.resize_for_overwrite(sizes.size());
  std::int64_t* const out = physical.data();
  for (std::size_t i = 0; i < sizes.size(); ++i) out[i] = sizes[order.empty() ? i : order[i]];
}

void to_index_order(c10::IntArrayRef physical, IntList order, Dims& logical) {
  logical.resize_for_overwrite(physical.size());
  std::int64_t* const out = logical.data();
  for (std::size_t i = 0; i < physical.size(); ++i) out[order.empty() ? i : order[i]] = physical[i];
}

std::size_t element_size(ScalarType dtype) { return c10::elementSize(aten_type(dtype)); }

// The outermost dense stride is the product of the other sizes, with 0 counted as 1.
bool outer_stride_overflows(IntList physical) {
  std::int64_t stride = 1;
  return std::ranges::any_of(physical | std::views::drop(1), [&](std::int64_t size) {
    return c10::mul_overflows(stride, std::max<std::int64_t>(size, 1), &stride);
  });
}

// Whether one dim alone reaches past 2^63 bytes. ATen would throw to say so.
bool reach_overflows(const Request& request) {
  const auto itemsize = static_cast<std::int64_t>(element_size(request.dtype));
  for (std::size_t dim = 0; dim < request.sizes.size(); ++dim) {
    if (!checked_product({request.sizes[dim] - 1, request.strides[dim], itemsize})) return true;
  }
  return false;
}

}  // namespace

struct Shapes::Scratch {
  at::Tensor tensor = at::empty({0}, at::kByte);
  c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
};

Shapes::Shapes() : scratch_(std::make_unique<Scratch>()) { quieten_aten(); }

Shapes::~Shapes() = default;

void Shapes::empty_permuted(const Request& request, AtenLayout& layout) {
  layout.refusal = check_dense_arguments(request);
  if (layout.refusal) return;
  Dims physical;
  to_memory_order(request.sizes, request.dim_order, physical);
  c10::TensorImpl& impl = scratch_->impl;
  if (!checked_product(physical) || outer_stride_overflows(physical) ||
      !passes([&] { impl.set_sizes_contiguous(ref(physical)); })) {
    // With elements, no stride is larger than their count.
    layout.refusal = physical.contains(0) ? Refusal::EmptyOverflow : Refusal::CountOverflow;
    layout.numel = 0;
    return;
  }
  layout.numel = impl.numel();
  // The operator then counts again in index order, where a 0 may come too late.
  if (layout.numel == 0 && !request.dim_order.empty() && !checked_product(request.sizes)) {
    layout.refusal = Refusal::CountOverflow;
    return;
  }
  to_index_order(impl.strides(), request.dim_order, layout.strides);
  const auto bytes = count_bytes(layout.numel, request.dtype);
  layout.nbytes = bytes.value_or(0);
  if (!bytes) {
    layout.refusal = Refusal::BytesOverflow;
  } else if (request.buffer_bytes && *request.buffer_bytes < *bytes) {
    layout.refusal = Refusal::OutOfBounds;
  }
}

void Shapes::as_strided(const Request& request, AtenLayout& layout) {
  layout.refusal = [&]() -> std::optional<Refusal> {
    if (request.strides.size() != request.sizes.size()) return Refusal::StridesLength;
    // A negative size counts as a huge one, so it passes only beside a 0, and above -2^62.
    if (!std::ranges::all_of(request.sizes, c10::SymInt::check_range)) return Refusal::NegativeSize;
    const auto count = checked_product(request.sizes);
    if (!count) return Refusal::CountOverflow;
    layout.numel = *count;
    if (!none_negative(request.strides)) return Refusal::NegativeStride;
    if (!none_negative({request.storage_offset})) return Refusal::NegativeOffset;
    layout.strides.assign(request.strides);
    if (layout.numel > 0 && reach_overflows(request)) return Refusal::BytesOverflow;
    if (!passes([&] {
          layout.nbytes = static_cast<std::int64_t>(at::detail::computeStorageNbytes(
              ref(request.sizes), ref(request.strides), element_size(request.dtype),
              static_cast<std::size_t>(request.storage_offset)));
        })) {
      return Refusal::BytesOverflow;
    }
    if (request.buffer_bytes && *request.buffer_bytes < layout.nbytes) return Refusal::OutOfBounds;
    return std::nullopt;
  }();
}

DenseStrides dense_strides(IntList sizes, IntList dim_order) {
  Dims physical;
  to_memory_order(sizes, dim_order, physical);
  DenseStrides dense;
  to_index_order(c10::contiguous_strides(ref(physical)), dim_order, dense.values);
  dense.overflowed = outer_stride_overflows(physical);
  return dense;
}

bool Shapes::is_dense(IntList sizes, IntList strides) {
  scratch_->impl.set_sizes_and_strides(ref(sizes), ref(strides));
  return scratch_->impl.is_non_overlapping_and_dense();
}

bool is_dim_order(IntList order) {
  static RefusedLists refused;
  if (order.size() > at::dim_bitset_size) {
    return passes([&] {
      at::empty_permuted(std::vector<std::int64_t>(order.size(), 1), ref(order), at::kMeta);
    });
  }
  const auto is_dim = [rank = std::ssize(order)](std::int64_t dim) {
    return dim >= 0 && dim < rank;
  };
  return std::ranges::all_of(order, is_dim) &&
         refused.passes(order, [&] { at::dim_list_to_bitset(ref(order), order.size()); });
}

std::optional<std::int64_t> count_elements(IntList sizes) { return checked_product(sizes); }

std::optional<std::int64_t> count_bytes(std::int64_t numel, ScalarType dtype) {
  return checked_product({numel, static_cast<std::int64_t>(element_size(dtype))});
}

std::int64_t span_of(IntList sizes, IntList strides) {
  return static_cast<std::int64_t>(at::detail::computeStorageNbytes(ref(sizes), ref(strides), 1));
}

}  // namespace layoutcheck::reference
