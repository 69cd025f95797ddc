#include "layoutcheck/tensor/on_device.h"

#include "layoutcheck/tensor/steps.h"

namespace layoutcheck {

Result<TensorPtr> empty_strided(const Dims& sizes, const Dims& strides, ScalarType dtype,
                                Device device, Dynamism dynamism, const Context& context) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense({sizes, {}, strides}, dtype, dynamism, context, spec));
  return allocate_tensor_on(device, spec);
}

Result<TensorPtr> empty_strided_view(const Dims& sizes, const Dims& strides, ScalarType dtype,
                                     Device device, Dynamism dynamism, const Context& context) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(
      resolve_strided({sizes, {}, strides}, 0, dtype, std::nullopt, dynamism, context, spec));
  return allocate_tensor_on(device, spec);
}

Result<TensorPtr> on_device(Device device, const Result<TensorPtr>& made) {
  if (!made) return made;
  if (!*made || !(*made)->defined()) return refuse(Reason::UndefinedTensor);
  return (*made)->device() == device ? made : clone_on(device, **made);
}

}  // namespace layoutcheck
