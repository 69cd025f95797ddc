#include "reference/shapes.h"

#include <ATen/EmptyTensor.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>

#include <c10/util/TypeSafeSignMath.h>
#include <c10/util/safe_numerics.h>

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

bool is_dim_order(IntList order) {
  static RefusedLists refused;
  if (order.size() > at::dim_bitset_size) {
    return passes([&] {
      at::empty_permuted(std::vector<std::int64_t>(order.size(), 1), ref(order), at::kMeta);
    });
  }
  return none_negative(order) &&
         refused.passes(order, [&] { at::dim_list_to_bitset(ref(order), order.size()); });
}

// The product by which a tensor counts its elements and bytes, which reports an overflow where
// its callers would throw.
std::optional<std::int64_t> checked_product(IntList factors) {
  std::uint64_t product = 0;
  const bool overflowed = c10::safe_multiplies_u64(factors, &product);
  if (overflowed || !std::in_range<std::int64_t>(product)) return std::nullopt;
  return static_cast<std::int64_t>(product);
}

[[gnu::always_inline]] inline std::optional<Refusal> check_arguments(const Request& request,
                                                                     bool with_strides) {
  const std::size_t rank = request.sizes.size();
  if (!request.dim_order.empty() && request.dim_order.size() != rank) return Refusal::OrderLength;
  if (with_strides && request.strides.size() != rank) return Refusal::StridesLength;
  if (!request.dim_order.empty() && !is_dim_order(request.dim_order)) return Refusal::OrderInvalid;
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

}  // namespace

struct Shapes::Scratch {
  at::Tensor tensor = at::empty({0}, at::kByte);
  c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
};

Shapes::Shapes() : scratch_(std::make_unique<Scratch>()) { quieten_aten(); }

Shapes::~Shapes() = default;

void Shapes::empty_permuted(const Request& request, Answer& answer) {
  answer.refusal = check_arguments(request, false);
  if (answer.refusal) return;
  Dims physical;
  to_memory_order(request.sizes, request.dim_order, physical);
  c10::TensorImpl& impl = scratch_->impl;
  if (!checked_product(physical) || !passes([&] { impl.set_sizes_contiguous(ref(physical)); })) {
    // With elements, no stride is larger than their count.
    answer.refusal = physical.contains(0) ? Refusal::EmptyOverflow : Refusal::CountOverflow;
    answer.numel = 0;
    return;
  }
  answer.numel = impl.numel();
  // The operator then counts again in index order, where a 0 may come too late.
  if (answer.numel == 0 && !request.dim_order.empty() && !checked_product(request.sizes)) {
    answer.refusal = Refusal::CountOverflow;
    return;
  }
  to_index_order(impl.strides(), request.dim_order, answer.strides);
  const auto bytes = nbytes(answer.numel, request.dtype);
  answer.nbytes = bytes.value_or(0);
  if (!bytes) {
    answer.refusal = Refusal::BytesOverflow;
  } else if (request.buffer_bytes && *request.buffer_bytes < *bytes) {
    answer.refusal = Refusal::OutOfBounds;
  }
}

void Shapes::as_strided(const Request& request, Answer& answer) {
  answer.refusal = [&]() -> std::optional<Refusal> {
    if (const auto refusal = check_arguments(request, true)) return refusal;
    const auto count = checked_product(request.sizes);
    if (!count) return Refusal::CountOverflow;
    answer.numel = *count;
    if (!none_negative(request.strides)) return Refusal::NegativeStride;
    if (!none_negative({request.storage_offset})) return Refusal::NegativeOffset;
    answer.strides.assign(request.strides);
    if (!passes([&] {
          answer.nbytes = static_cast<std::int64_t>(at::detail::computeStorageNbytes(
              ref(request.sizes), ref(request.strides), element_size(request.dtype),
              static_cast<std::size_t>(request.storage_offset)));
        })) {
      return Refusal::BytesOverflow;
    }
    if (request.buffer_bytes && *request.buffer_bytes < answer.nbytes) return Refusal::OutOfBounds;
    return std::nullopt;
  }();
}

DenseStrides Shapes::dense_strides(IntList sizes, IntList dim_order) {
  Dims physical;
  to_memory_order(sizes, dim_order, physical);
  // No stride depends on the outermost size. With 0 there, ATen cannot stop at the element count.
  if (!physical.empty()) physical[0] = 0;
  DenseStrides dense;
  dense.overflowed = !passes([&] { scratch_->impl.set_sizes_contiguous(ref(physical)); });
  to_index_order(scratch_->impl.strides(), dim_order, dense.values);
  return dense;
}

std::optional<std::int64_t> Shapes::numel(IntList sizes) { return checked_product(sizes); }

std::optional<std::int64_t> Shapes::nbytes(std::int64_t numel, ScalarType dtype) {
  return checked_product({numel, static_cast<std::int64_t>(element_size(dtype))});
}

std::int64_t Shapes::span(IntList sizes, IntList strides) {
  return static_cast<std::int64_t>(at::detail::computeStorageNbytes(ref(sizes), ref(strides), 1));
}

bool Shapes::is_dense(IntList sizes, IntList strides) {
  scratch_->impl.set_sizes_and_strides(ref(sizes), ref(strides));
  return scratch_->impl.is_non_overlapping_and_dense();
}

bool Shapes::refuses_destination(IntList sizes, IntList strides) {
  scratch_->impl.set_sizes_and_strides(ref(sizes), ref(strides));
  return at::has_internal_overlap(&scratch_->impl) == at::MemOverlap::Yes;
}

}  // namespace layoutcheck::reference
