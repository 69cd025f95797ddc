#include "fuzz/operators/strides.h"

#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "layoutcheck/tensor/layout.h"
#include "layoutcheck/tensor/strided_copy.h"

namespace layoutcheck {

Dims row_major_strides(const Dims& sizes) {
  return strides_for(sizes, Dims::iota(sizes.size()), Profile::PyTorch);
}

Dims strides_of(const CallTensor& tensor) {
  if (!tensor.strides.empty()) return tensor.strides;
  return tensor.dim_order.empty() ? row_major_strides(tensor.sizes)
                                  : strides_for(tensor.sizes, tensor.dim_order, Profile::PyTorch);
}

bool has_windows(const CallTensor& tensor) {
  if (tensor.strides.size() < 2 || tensor.sizes.contains(0)) return false;
  std::int64_t reach = 1;
  const Dims order = order_by_strides(tensor.strides);
  for (const std::int64_t dim : std::views::reverse(order)) {
    const std::int64_t stride = tensor.strides[dim];
    if (tensor.sizes[dim] > 1 && stride > 0 && stride < reach) return true;
    reach += stride * (tensor.sizes[dim] - 1);
  }
  return false;
}

bool may_overlap(const CallTensor& tensor) {
  for (std::size_t dim = 0; dim < tensor.strides.size(); ++dim) {
    if (tensor.strides[dim] == 0 && tensor.sizes[dim] > 1) return true;
  }
  return has_windows(tensor);
}

bool is_far(const CallTensor& tensor) {
  const std::int64_t span = rough_span(tensor.sizes, tensor.strides, tensor.storage_offset);
  return span > kMaxCallElements && span / 16 > rough_numel(tensor.sizes);
}

CallResult read_result(const void* first, const Dims& sizes, const Dims& strides,
                       ScalarType dtype) {
  CallResult result{sizes, dtype, std::vector<std::byte>(rough_numel(sizes) * item_size(dtype))};
  if (!result.data.empty()) {
    strided_copy(sizes, item_size(dtype), result.data.data(), row_major_strides(sizes), first,
                 strides);
  }
  return result;
}

}  // namespace layoutcheck
