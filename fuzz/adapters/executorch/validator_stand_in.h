#pragma once

// For tests: the `validate_tensor_layout` that an ExecuTorch might have, with each of its list
// types and our library's answers. STAND_IN_IGNORES plants a bug: `strides`, `dtype` or `buffer`.

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/result.h>
#include <executorch/runtime/core/span.h>

#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "layoutcheck/tensor/validate.h"

namespace executorch::extension {

inline bool stand_in_ignores(std::string_view argument) {
  const char* const ignored = std::getenv("STAND_IN_IGNORES");
  return ignored != nullptr && ignored == argument;
}

inline runtime::Error validate_tensor_layout(aten::ArrayRef<aten::SizesType> sizes,
                                             aten::ArrayRef<aten::DimOrderType> dim_order,
                                             aten::ArrayRef<aten::StridesType> strides) {
  using layoutcheck::Dims;
  if (stand_in_ignores("strides")) strides = {};
  return layoutcheck::validate_tensor_layout(Dims(sizes), Dims(dim_order), Dims(strides))
             ? runtime::Error::Ok
             : runtime::Error::InvalidArgument;
}

inline runtime::Result<std::size_t> validate_tensor_layout(
    const std::vector<aten::SizesType>& sizes, runtime::Span<const aten::DimOrderType> dim_order,
    runtime::Span<aten::StridesType> strides, aten::ScalarType dtype,
    std::optional<std::size_t> buffer_bytes = {}) {
  using layoutcheck::Dims;
  if (!buffer_bytes && stand_in_ignores("dtype")) dtype = aten::ScalarType::Byte;
  if (stand_in_ignores("buffer")) buffer_bytes.reset();
  const auto nbytes = layoutcheck::validate_tensor_layout(
      Dims(sizes), Dims(dim_order), Dims(strides), static_cast<layoutcheck::ScalarType>(dtype),
      buffer_bytes);
  if (!nbytes) return runtime::Error::InvalidArgument;
  return static_cast<std::size_t>(*nbytes);
}

}  // namespace executorch::extension
