#pragma once

#include <numeric>
#include <vector>

#include "layoutcheck/tensor.h"
#include "layoutcheck/test_support.h"

// For tests only.

namespace layoutcheck {

using Floats = std::vector<float>;

/// 0, 1, 2, ...
inline Floats counting(std::size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);  // NOLINT(modernize-use-ranges): not in libc++.
  return values;
}

/// The elements of a CPU tensor in logical order, each found from its index alone.
template <class T = float>
std::vector<T> elements_of(const Tensor& tensor) {
  std::vector<T> values;
  for (std::int64_t index = 0; index < tensor.numel(); ++index) {
    std::int64_t offset = 0;
    std::int64_t rest = index;
    for (std::int64_t dim = tensor.dim() - 1; dim >= 0; --dim) {
      offset += rest % tensor.sizes()[dim] * tensor.strides()[dim];
      rest /= tensor.sizes()[dim];
    }
    values.push_back(tensor.data_ptr<T>()[offset]);
  }
  return values;
}

inline TensorPtr view_of(Floats& buffer, const Dims& sizes, const Dims& strides,
                         std::int64_t offset = 0) {
  return must(for_blob(buffer.data(), sizes)
                  .strides(strides)
                  .buffer_bytes(std::ssize(buffer) * 4)
                  .make_view(offset));
}

}  // namespace layoutcheck
