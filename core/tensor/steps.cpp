#include "layoutcheck/tensor/steps.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "layoutcheck/device/allocator.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

Status resolve_alias(const Tensor& source, const Dims& given_sizes, const Dims& dim_order,
                     const Dims& strides, TensorSpec& spec) {
  if (!source.defined()) return refuse(Reason::UndefinedTensor);
  const Profile profile = source.context().profile;
  LAYOUTCHECK_TRY(check_value_range({given_sizes, {}, strides}, profile));
  if (!source.is_dense()) return refuse(Reason::NotDense);
  const Dims& sizes = given_sizes.empty() ? source.sizes() : given_sizes;
  const auto numel = count_elements(sizes, profile);
  LAYOUTCHECK_TRY(numel);
  if (*numel > source.numel()) return refuse(Reason::ViewTooLarge, *numel, source.numel());
  const bool keeps_order =
      dim_order.empty() && strides.empty() && std::ssize(sizes) == source.dim();
  return resolve_dense({sizes, keeps_order ? source.dim_order() : dim_order, strides},
                       source.dtype(), source.dynamism(), source.context(), spec);
}

Status resolve_packed(const Tensor& source, ScalarType dtype, TensorSpec& spec) {
  return resolve_dense({source.sizes(), source.dim_order()}, dtype, source.dynamism(),
                       source.context(), spec);
}

// A dense CPU copy of `source`, whose first element can be read at `elements`.
Result<TensorPtr> pack(const Tensor& source, const void* elements) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_packed(source, source.dtype(), spec));
  auto packed = allocate_tensor(spec);
  if (packed && !source.is_empty() && !source.context().shape_only) {
    strided_copy(source.sizes(), source.itemsize(), (*packed)->data_ptr(),
                 (*packed)->memory_strides(), elements, source.memory_strides());
  }
  return packed;
}

std::unexpected<Error> device_error(DeviceCode code) {
  return refuse(Reason::DeviceError, std::to_underlying(code));
}

Result<TensorPtr> upload(const Tensor& source, const TensorSpec& spec,
                         const std::shared_ptr<DeviceAllocator>& allocator, Device device) {
  const Result<TensorPtr> packed =
      source.is_dense() ? TensorPtr() : pack(source, source.data_ptr());
  LAYOUTCHECK_TRY(packed);
  const auto nbytes = static_cast<std::size_t>(spec.span_bytes);
  // CUDA answers a request for no bytes with null, and a device tensor always has data.
  const auto memory = allocator->allocate(std::max<std::size_t>(nbytes, 1), device.index);
  if (!memory) return device_error(memory.error());
  auto storage = std::make_shared<Storage>(
      *memory, spec.span_bytes, device,
      [allocator, device](void* data) { allocator->deallocate(data, device.index); });
  if (nbytes > 0) {
    const void* const elements = (*packed ? **packed : source).data_ptr();
    const auto copied = allocator->copy_host_to_device(*memory, elements, nbytes, device.index);
    if (!copied) return device_error(copied.error());
  }
  return std::make_shared<Tensor>(spec, std::move(storage));
}

Result<TensorPtr> download(const Tensor& source, const TensorSpec& spec,
                           DeviceAllocator& allocator) {
  if (source.is_empty()) return allocate_tensor(spec);
  // A view comes over with its gaps, in one copy, and is packed here.
  auto span = allocate_storage(source.extent_bytes());
  LAYOUTCHECK_TRY(span);
  const auto copied = allocator.copy_device_to_host((*span)->data(), source.data_ptr(),
                                                    static_cast<std::size_t>((*span)->nbytes()),
                                                    source.device_index());
  if (!copied) return device_error(copied.error());
  if (source.is_dense()) return std::make_shared<Tensor>(spec, std::move(*span));
  return pack(source, (*span)->data());
}

}  // namespace

Result<TensorPtr> make_tensor_ptr(const TensorPtr& source, const Dims& sizes, const Dims& dim_order,
                                  const Dims& strides) {
  if (!source) return refuse(Reason::UndefinedTensor);
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_alias(*source, sizes, dim_order, strides, spec));
  spec.storage_offset = source->storage_offset();
  if (spec.layout.numel > 0) spec.span_bytes += source->storage_offset() * source->itemsize();
  return std::make_shared<Tensor>(spec, source->storage());
}

Result<TensorPtr> make_tensor_ptr(const Tensor& source, const Dims& sizes, const Dims& dim_order,
                                  const Dims& strides, Deleter deleter) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_alias(source, sizes, dim_order, strides, spec));
  return std::make_shared<Tensor>(
      spec, std::make_shared<Storage>(source.data_ptr(), source.nbytes(), source.device(),
                                      std::move(deleter)));
}

Status resize_tensor_ptr(const TensorPtr& tensor, const Dims& sizes) {
  if (!tensor) return refuse(Reason::UndefinedTensor);
  return tensor->resize(sizes);
}

Result<TensorPtr> clone_tensor_ptr(const Tensor& source, std::optional<ScalarType> dtype) {
  if (!source.defined()) return refuse(Reason::UndefinedTensor);
  if (!source.is_cpu()) return refuse(Reason::NotOnCpu);
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_packed(source, dtype.value_or(source.dtype()), spec));
  if (source.data_ptr() == nullptr) {
    return std::make_shared<Tensor>(spec, std::make_shared<Storage>(nullptr, spec.span_bytes));
  }
  if (spec.dtype == source.dtype()) return pack(source, source.data_ptr());
  if (!can_cast(source.dtype(), spec.dtype)) {
    return refuse(Reason::CastNotAllowed, std::to_underlying(source.dtype()),
                  std::to_underlying(spec.dtype));
  }
  auto clone = allocate_tensor(spec);
  if (!clone || source.context().shape_only) return clone;
  const Result<TensorPtr> packed =
      source.is_dense() ? TensorPtr() : pack(source, source.data_ptr());
  LAYOUTCHECK_TRY(packed);
  cast_elements(source.numel(), (*clone)->data_ptr(), spec.dtype,
                (*packed ? **packed : source).data_ptr(), source.dtype());
  return clone;
}

Result<TensorPtr> clone_tensor_ptr(const TensorPtr& source, std::optional<ScalarType> dtype) {
  if (!source) return refuse(Reason::UndefinedTensor);
  return clone_tensor_ptr(*source, dtype);
}

Result<TensorPtr> clone_tensor_ptr_to(const TensorPtr& source, Device device) {
  if (!source || !source->defined()) return refuse(Reason::UndefinedTensor);
  if (source->is_cpu() == device.is_cpu()) return refuse(Reason::SameDevice);
  if (source->data_ptr() == nullptr) return refuse(Reason::NoData);
  const auto allocator =
      get_device_allocator(device.is_cpu() ? source->device_type() : device.type);
  if (!allocator) return refuse(Reason::NoAllocator);
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_packed(*source, source->dtype(), spec));
  if (spec.context.shape_only) {
    if (!device.is_cpu()) {  // Only the allocator knows whether there is such a device.
      const auto probe = allocator->allocate(1, device.index);
      if (!probe) return device_error(probe.error());
      allocator->deallocate(*probe, device.index);
    }
    return std::make_shared<Tensor>(spec, placeholder_storage(spec.span_bytes, device));
  }
  return device.is_cpu() ? download(*source, spec, *allocator)
                         : upload(*source, spec, allocator, device);
}

}  // namespace layoutcheck
