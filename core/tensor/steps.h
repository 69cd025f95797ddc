#pragma once

#include <optional>

#include "layoutcheck/tensor/tensor.h"

// Calls on an existing tensor, with ExecuTorch's names and argument order.

namespace layoutcheck {

/// An alias: another dense layout over the same elements, which it keeps alive. Empty sizes mean
/// the source's. With the same rank, and neither order nor strides, it takes the source's order.
Result<TensorPtr> make_tensor_ptr(const TensorPtr& source, const Dims& sizes = {},
                                  const Dims& dim_order = {}, const Dims& strides = {});

/// An alias that only borrows the source's data.
Result<TensorPtr> make_tensor_ptr(const Tensor& source, const Dims& sizes = {},
                                  const Dims& dim_order = {}, const Dims& strides = {},
                                  Deleter deleter = nullptr);

/// See `Tensor::resize`.
Status resize_tensor_ptr(const TensorPtr& tensor, const Dims& sizes);

/// A dense copy of a CPU tensor in the same dim order, cast if a dtype is given. Null data stays
/// null. In profile `pytorch`, the copy has the strides that PyTorch gives.
Result<TensorPtr> clone_tensor_ptr(const Tensor& source, std::optional<ScalarType> dtype = {});
Result<TensorPtr> clone_tensor_ptr(const TensorPtr& source, std::optional<ScalarType> dtype = {});

/// A dense copy in the same dim order, from the CPU to a device or back.
Result<TensorPtr> clone_tensor_ptr_to(const TensorPtr& source, Device device);

/// The same between any two devices, or on one.
Result<TensorPtr> clone_on(Device device, const Tensor& source);

}  // namespace layoutcheck
