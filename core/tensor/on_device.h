#pragma once

#include "layoutcheck/tensor/filled.h"

// The factories of filled.h with a `Device` after the dtype, where `from_blob` has it. A device
// other than the CPU needs a registered allocator.

namespace layoutcheck {

Result<TensorPtr> empty_strided(const Dims& sizes, const Dims& strides, ScalarType dtype,
                                Device device, Dynamism dynamism = Dynamism::Bound,
                                const Context& context = {});
inline Result<TensorPtr> empty(const Dims& sizes, ScalarType dtype, Device device,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return empty_strided(sizes, {}, dtype, device, dynamism, context);
}

/// Uninitialised elements under any strides that a view may have, as PyTorch's `empty_strided`
/// gives. The storage ends with the last element.
Result<TensorPtr> empty_strided_view(const Dims& sizes, const Dims& strides,
                                     ScalarType dtype = ScalarType::Float, Device device = {},
                                     Dynamism dynamism = Dynamism::Bound,
                                     const Context& context = {});

/// Moves the result of any CPU factory to `device`, as in `on_device(gpu, rand({2, 3}))`.
Result<TensorPtr> on_device(Device device, const Result<TensorPtr>& made);

inline Result<TensorPtr> full(const Dims& sizes, Scalar value, ScalarType dtype, Device device,
                              Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return on_device(device, full(sizes, value, dtype, dynamism, context));
}
inline Result<TensorPtr> zeros(const Dims& sizes, ScalarType dtype, Device device,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return full(sizes, 0, dtype, device, dynamism, context);
}
inline Result<TensorPtr> ones(const Dims& sizes, ScalarType dtype, Device device,
                              Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return full(sizes, 1, dtype, device, dynamism, context);
}

}  // namespace layoutcheck
