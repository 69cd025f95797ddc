#include "layoutcheck/tensor/steps.h"

#include <utility>

#include "layoutcheck/device/allocator.h"
#include "layoutcheck/tensor/values.h"
#include "layoutcheck/tensor/view_layout.h"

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

// The layout of a copy: dense in the source's dim order, or in profile `pytorch` as its `clone` has
// it.
Status resolve_packed(const Tensor& source, ScalarType dtype, TensorSpec& spec) {
  if (source.context().profile == Profile::PyTorch) {
    return resolve_strided({source.sizes(), {}, preserved_strides(source.layout())}, 0, dtype,
                           std::nullopt, source.dynamism(), source.context(), spec);
  }
  return resolve_dense({source.sizes(), source.dim_order()}, dtype, source.dynamism(),
                       source.context(), spec);
}

}  // namespace

Result<TensorPtr> clone_on(Device device, const Tensor& source) {
  if (!source.defined()) return refuse(Reason::UndefinedTensor);
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_packed(source, source.dtype(), spec));
  auto packed = allocate_tensor_on(device, spec);
  if (packed) LAYOUTCHECK_TRY((*packed)->copy_(source));
  return packed;
}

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
  if (spec.dtype == source.dtype()) return clone_on({}, source);
  if (!can_cast(source.dtype(), spec.dtype)) {
    return refuse(Reason::CastNotAllowed, std::to_underlying(source.dtype()),
                  std::to_underlying(spec.dtype));
  }
  auto clone = allocate_tensor(spec);
  if (!clone || source.context().shape_only) return clone;
  const Result<TensorPtr> packed = source.is_dense() ? TensorPtr() : clone_on({}, source);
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
  LAYOUTCHECK_TRY(check_device(device));
  if (source->is_cpu() == device.is_cpu()) return refuse(Reason::SameDevice);
  if (source->data_ptr() == nullptr) return refuse(Reason::NoData);
  if (!get_device_allocator(device.is_cpu() ? source->device_type() : device.type)) {
    return refuse(Reason::NoAllocator);
  }
  return clone_on(device, *source);
}

}  // namespace layoutcheck
