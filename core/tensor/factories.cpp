#include "layoutcheck/tensor/factories.h"

namespace layoutcheck {

Result<TensorPtr> make_tensor_ptr(const Dims& sizes, void* data, const Dims& dim_order,
                                  const Dims& strides, ScalarType dtype, Device device,
                                  Dynamism dynamism, Deleter deleter, const Context& context) {
  LAYOUTCHECK_TRY(check_device(device));
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense({sizes, dim_order, strides}, dtype, dynamism, context, spec));
  return std::make_shared<Tensor>(
      spec, std::make_shared<Storage>(data, spec.span_bytes, device, std::move(deleter)));
}

Result<TensorPtr> make_tensor_ptr(const Dims& sizes, std::vector<std::uint8_t> data,
                                  const Dims& dim_order, const Dims& strides, ScalarType dtype,
                                  Dynamism dynamism, const Context& context) {
  return tensor_of_bytes({sizes, dim_order, strides}, storage_of(std::move(data)), dtype, dynamism,
                         context);
}

Result<TensorPtr> tensor_of_bytes(const LayoutArgs& args, StoragePtr bytes, ScalarType dtype,
                                  Dynamism dynamism, const Context& context) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense(args, dtype, dynamism, context, spec));
  if (bytes->nbytes() != spec.span_bytes) {
    return refuse(Reason::BufferSize, bytes->nbytes(), spec.span_bytes);
  }
  return std::make_shared<Tensor>(spec, std::move(bytes));
}

Result<TensorPtr> tensor_of_values(const LayoutArgs& args, StoragePtr values,
                                   ScalarType value_dtype, ScalarType dtype, Dynamism dynamism,
                                   const Context& context) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense(args, dtype, dynamism, context, spec));
  const std::int64_t count = values->nbytes() / item_size(value_dtype);
  if (count != spec.layout.numel) return refuse(Reason::BufferSize, count, spec.layout.numel);
  if (dtype == value_dtype) return std::make_shared<Tensor>(spec, std::move(values));
  if (!can_cast(value_dtype, dtype)) {
    return refuse(Reason::CastNotAllowed, std::to_underlying(value_dtype),
                  std::to_underlying(dtype));
  }
  auto tensor = allocate_tensor(spec);
  if (tensor && !context.shape_only) {
    cast_elements(count, (*tensor)->data_ptr(), dtype, values->data(), value_dtype);
  }
  return tensor;
}

Result<TensorPtr> TensorPtrMaker::make_tensor_ptr() && {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense({sizes_, dim_order_, strides_}, dtype_, dynamism_, context_, spec));
  if (buffer_bytes_ && *buffer_bytes_ < spec.span_bytes) {
    return refuse(Reason::BufferSize, *buffer_bytes_, spec.span_bytes);
  }
  return borrow(spec);
}

Result<TensorPtr> TensorPtrMaker::make_view(std::int64_t storage_offset) && {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_strided({sizes_, dim_order_, strides_}, storage_offset, dtype_,
                                  buffer_bytes_, dynamism_, context_, spec));
  return borrow(spec);
}

Result<TensorPtr> TensorPtrMaker::borrow(const TensorSpec& spec) {
  LAYOUTCHECK_TRY(check_device(device_));
  return std::make_shared<Tensor>(
      spec, std::make_shared<Storage>(data_, buffer_bytes_.value_or(spec.span_bytes), device_,
                                      std::move(deleter_)));
}

}  // namespace layoutcheck
