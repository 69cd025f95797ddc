#include "fuzz/targets/core_as_pytorch.h"

#include <algorithm>

#include "layoutcheck/tensor.h"

namespace layoutcheck {

std::optional<std::string_view> outside_pytorch_support(const Case& test) {
  if (test.op != Op::View && test.op != Op::FromBlob && test.op != Op::Empty) {
    return R"(in profile pytorch, core takes only the ops "view", "from_blob" and "empty")";
  }
  if (test.keeps_strides() && !test.dim_order.empty()) {
    return "PyTorch takes a dim order or strides, and not both";
  }
  const auto is_executorchs = [](const Step& step) {
    return step.op == StepOp::Alias || step.op == StepOp::Resize;
  };
  if (std::ranges::any_of(test.then, is_executorchs)) {
    return "core has alias and resize only as ExecuTorch does";
  }
  return std::nullopt;
}

bool is_library_limit(Reason reason, const Tensor* source, const Step* step) {
  if (reason != Reason::Overlap) {
    return reason == Reason::RankLimit || reason == Reason::CastNotAllowed ||
           reason == Reason::ValueRange;
  }
  // PyTorch refuses to copy only into a broadcast dim.
  for (std::size_t dim = 0; dim < step->strides.size(); ++dim) {
    if (step->strides[dim] == 0 && source->sizes()[dim] > 1) return false;
  }
  return true;
}

Result<TensorPtr> make_as_pytorch(const Case& test, void* borrowed, const Context& context) {
  Dims strides = test.strides;
  if (!test.keeps_strides()) {
    const auto dense = validate_tensor_layout(test.sizes, test.dim_order, {}, Profile::PyTorch);
    LAYOUTCHECK_TRY(dense);
    // PyTorch counts the elements in memory order too, where a 0 may come later.
    Dims in_memory;
    for (const std::int64_t dim : dense->dim_order) in_memory.push_back(test.sizes[dim]);
    LAYOUTCHECK_TRY(count_elements(in_memory, Profile::PyTorch));
    strides = dense->strides;
  }
  if (test.op == Op::Empty) {
    return empty_strided_view(test.sizes, strides, test.dtype_or_default(), {}, test.dynamism,
                              context);
  }
  return for_blob(borrowed, test.sizes, test.dtype_or_default())
      .strides(strides)
      .buffer_bytes(test.buffer_bytes)
      .context(context)
      .make_view(test.storage_offset);
}

Result<TensorPtr> clone_as_pytorch(const Tensor& source, std::optional<ScalarType> dtype) {
  if (dtype.value_or(source.dtype()) == source.dtype()) return clone_on(source.device(), source);
  if (!source.is_cpu() || !can_cast(source.dtype(), dtype.value())) {
    return refuse(Reason::CastNotAllowed);
  }
  return clone_tensor_ptr(source, dtype);
}

}  // namespace layoutcheck
