// A fault that is put into one of ExecuTorch's kernels, and what the faults have in common.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace layoutcheck::planted {

namespace runtime = executorch::runtime;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using Arguments = runtime::Span<runtime::EValue*>;

/// A call that the real kernel has just answered.
struct Call {
  runtime::KernelRuntimeContext& context;
  Arguments arguments;
  Tensor in;
  Tensor out;  ///< The first of its outputs.

  void refuse() const { context.fail(runtime::Error::InvalidArgument); }
  Tensor tensor(std::size_t position) const { return arguments[position]->toTensor(); }
  /// Whether a list of integers has entries, and all are this one.
  bool has_only(std::size_t position, std::int64_t value) const {
    const auto list = arguments[position]->toIntList();
    return !list.empty() && std::cmp_equal(std::ranges::count(list, value), list.size());
  }
};

struct BadCommit {
  std::string_view name;
  std::string_view op;
  bool only_channels_last;
  void (*damage)(const Call&);
  std::size_t outputs = 1;
};

/// Those that need the sizes, arguments, values or memory of a real model.
std::span<const BadCommit> model_bugs();

/// Empty if the tensor has another dtype.
template <class T>
std::span<T> elements(const Tensor& tensor, ScalarType dtype) {
  return {tensor.mutable_data_ptr<T>(),
          tensor.scalar_type() == dtype ? static_cast<std::size_t>(tensor.numel()) : 0};
}

inline std::span<float> floats(const Tensor& tensor) {
  return elements<float>(tensor, ScalarType::Float);
}

inline void zero(const Tensor& tensor, std::size_t extra_bytes = 0) {
  if (tensor.numel() > 0) std::memset(tensor.mutable_data_ptr(), 0, tensor.nbytes() + extra_bytes);
}

}  // namespace layoutcheck::planted
