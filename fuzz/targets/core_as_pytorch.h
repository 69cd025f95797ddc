#pragma once

#include <optional>
#include <string_view>

#include "layoutcheck/model/case.h"
#include "layoutcheck/tensor/tensor.h"

// The library's calls for a case in profile `pytorch`, where it has views and the steps on them.

namespace layoutcheck {

/// Why the library does not take the case, if it does not.
std::optional<std::string_view> outside_pytorch_support(const Case& test);

/// Whether a refusal is of something that PyTorch does and the library does not claim to. The
/// source and the step are null if the op was refused.
bool is_library_limit(Reason reason, const Tensor* source, const Step* step);

/// The tensor of an op: a view with the given strides, or else with dense ones.
Result<TensorPtr> make_as_pytorch(const Case& test, void* borrowed, const Context& context);

/// Unlike ExecuTorch, PyTorch clones on any device, and checks a cast even where there is no data.
Result<TensorPtr> clone_as_pytorch(const Tensor& source, std::optional<ScalarType> dtype);

}  // namespace layoutcheck
