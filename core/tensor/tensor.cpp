#include "layoutcheck/tensor/tensor.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <tuple>
#include <utility>

namespace layoutcheck {
namespace {

Result<std::int64_t> value_at(const Dims& values, std::int64_t dim) {
  const std::int64_t rank = std::ssize(values);
  if (dim < -rank || dim >= rank) return refuse(Reason::DimRange, dim, rank);
  return values[dim < 0 ? dim + rank : dim];
}

void describe(ScalarType dtype, Dynamism dynamism, const Context& context, TensorSpec& spec) {
  spec.dtype = dtype;
  spec.dynamism = spec.layout.sizes.empty() ? Dynamism::Static : dynamism;
  spec.context = context;
}

}  // namespace

Status resolve_dense(const LayoutArgs& args, ScalarType dtype, Dynamism dynamism,
                     const Context& context, TensorSpec& spec) {
  LAYOUTCHECK_TRY(resolve_layout(args, context.profile, context.stride_rule, spec.layout));
  const auto nbytes = count_bytes(spec.layout.numel, dtype, context.profile);
  LAYOUTCHECK_TRY(nbytes);
  describe(dtype, dynamism, context, spec);
  spec.storage_offset = 0;
  spec.span_bytes = *nbytes;
  spec.dense = true;
  return {};
}

Status resolve_strided(const LayoutArgs& args, std::int64_t storage_offset, ScalarType dtype,
                       std::optional<std::int64_t> buffer_bytes, Dynamism dynamism,
                       const Context& context, TensorSpec& spec) {
  const auto needed =
      resolve_view(args, storage_offset, dtype, buffer_bytes, context.profile, spec.layout);
  LAYOUTCHECK_TRY(needed);
  describe(dtype, dynamism, context, spec);
  spec.storage_offset = storage_offset;
  spec.span_bytes = *needed;
  spec.dense = is_exhaustive(spec.layout);
  return {};
}

Result<TensorPtr> allocate_tensor(const TensorSpec& spec) {
  auto storage = spec.context.shape_only ? placeholder_storage(spec.span_bytes)
                                         : allocate_storage(spec.span_bytes);
  LAYOUTCHECK_TRY(storage);
  return std::make_shared<Tensor>(spec, std::move(*storage));
}

Result<TensorPtr> allocate_tensor_on(Device device, const TensorSpec& spec) {
  if (device.is_cpu()) return allocate_tensor(spec);
  // With no data it still takes a byte, since only the allocator knows whether the device exists.
  auto storage = allocate_storage(spec.context.shape_only ? 1 : spec.span_bytes, device);
  LAYOUTCHECK_TRY(storage);
  return std::make_shared<Tensor>(
      spec, spec.context.shape_only ? placeholder_storage(spec.span_bytes, device) : *storage);
}

Tensor::Tensor(const TensorSpec& spec, StoragePtr storage)
    : spec_(spec), storage_(std::move(storage)), capacity_(spec.layout.numel) {}

Result<std::int64_t> Tensor::size(std::int64_t dim) const { return value_at(sizes(), dim); }

Result<std::int64_t> Tensor::stride(std::int64_t dim) const { return value_at(strides(), dim); }

std::int64_t Tensor::nbytes() const {
  return count_bytes(numel(), dtype(), Profile::Aten)
      .value_or(std::numeric_limits<std::int64_t>::max());
}

std::int64_t Tensor::extent_bytes() const {
  return is_empty() ? 0 : spec_.span_bytes - (storage_offset() * itemsize());
}

void* Tensor::data_ptr() const {
  auto* const start = storage_ ? static_cast<std::byte*>(storage_->data()) : nullptr;
  // The offset of an empty view is unchecked, so adding it could overflow.
  if (start == nullptr || is_empty() || context().shape_only) return start;
  return start + (storage_offset() * itemsize());
}

bool Tensor::is_contiguous() const {
  return is_exhaustive({sizes(), Dims::iota(sizes().size()), memory_strides(), numel()});
}

Dims Tensor::memory_strides() const {
  if (!is_dense() || is_empty()) return strides();
  Layout unwrapped = layout();
  std::ignore = wrapped_strides(unwrapped, Profile::Aten);  // No stride passes the element count.
  return unwrapped.strides;
}

Status Tensor::set_storage(StoragePtr storage) {
  if (!defined() || !storage) return refuse(Reason::UndefinedTensor);
  if (storage->nbytes() < spec_.span_bytes) {
    return refuse(Reason::OutOfBounds, storage->nbytes(), spec_.span_bytes);
  }
  storage_ = std::move(storage);
  // A resize trusts the capacity, so it cannot outlast the bytes behind it.
  const std::int64_t room = (storage_->nbytes() / itemsize()) - storage_offset();
  capacity_ = std::min(capacity_, std::max(room, numel()));
  return {};
}

Status Tensor::set_sizes_and_strides(const Dims& sizes, const Dims& strides,
                                     std::optional<std::int64_t> storage_offset) {
  if (!defined()) return refuse(Reason::UndefinedTensor);
  TensorSpec view;
  LAYOUTCHECK_TRY(resolve_strided({sizes, {}, strides},
                                  storage_offset.value_or(spec_.storage_offset), dtype(),
                                  storage_->nbytes(), dynamism(), context(), view));
  *this = Tensor(view, storage_);
  return {};
}

Status Tensor::resize(const Dims& new_sizes) {
  if (!defined()) return refuse(Reason::UndefinedTensor);
  LAYOUTCHECK_TRY(check_value_range({new_sizes}, context().profile));
  if (!is_dense()) return refuse(Reason::NotDense);
  if (std::ssize(new_sizes) != dim()) {
    return refuse(Reason::RankChange, std::ssize(new_sizes), dim());
  }
  if (dynamism() == Dynamism::Static) {
    for (std::int64_t d = 0; d < dim(); ++d) {
      if (new_sizes[d] != sizes()[d]) {
        return refuse_dim(Reason::StaticShape, d, new_sizes[d], sizes()[d]);
      }
    }
  }
  Layout resized;
  LAYOUTCHECK_TRY(
      resolve_layout({new_sizes, dim_order()}, context().profile, context().stride_rule, resized));
  if (resized.numel > capacity_) return refuse(Reason::OverCapacity, resized.numel, capacity_);
  spec_.span_bytes = resized.numel == 0 ? 0 : (storage_offset() + resized.numel) * itemsize();
  spec_.layout = resized;
  return {};
}

}  // namespace layoutcheck
