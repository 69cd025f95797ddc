// Bugs in PyTorch's views.

#include "fuzz/planted/planted_bug.h"
#include "layoutcheck/tensor.h"

namespace layoutcheck::planted {
namespace {

using Made = Result<TensorPtr>;

Made permute_by_the_inverse(const TensorPtr& tensor, const Step& step, const Apply& right) {
  if (step.op != StepOp::Permute || !right(tensor, step)) return right(tensor, step);
  Step inverse = step;
  for (std::int64_t place = 0; place < tensor->dim(); ++place) {
    inverse.axes[(step.axes[place] + tensor->dim()) % tensor->dim()] = place;
  }
  return right(tensor, inverse);
}

Made slice_from_offset_0(const TensorPtr& tensor, const Step& step, const Apply& right) {
  const Made made = right(tensor, step);
  if (step.op != StepOp::Slice || !made) return made;
  return tensor->as_strided((*made)->sizes(), (*made)->strides(),
                            (*made)->storage_offset() - tensor->storage_offset());
}

Made slice_rounding_down(const TensorPtr& tensor, const Step& step, const Apply& right) {
  Step whole = step;
  whole.step = 1;
  const Made made = right(tensor, step);
  const Made unstepped = right(tensor, whole);
  if (step.op != StepOp::Slice || !made || !unstepped) return made;
  return (*made)->slice(step.dim, 0, (*unstepped)->size(step.dim).value() / step.step);
}

Made expand_keeping_a_stride(const TensorPtr& tensor, const Step& step, const Apply& right) {
  const Made made = right(tensor, step);
  if (step.op != StepOp::Expand || !made || (*made)->dim() != tensor->dim()) return made;
  const Made kept = tensor->as_strided((*made)->sizes(), tensor->strides());
  return kept ? kept : made;
}

Made reshape_in_memory_order(const TensorPtr& tensor, const Step& step, const Apply& right) {
  const bool skips_copy = step.op == StepOp::Reshape && step.copy && tensor->is_dense();
  const Made flat = skips_copy ? tensor->as_strided({tensor->numel()}, {1}) : tensor;
  return right(flat && !tensor->is_contiguous() ? *flat : tensor, step);
}

Made view_only_if_contiguous(const TensorPtr& tensor, const Step& step, const Apply& right) {
  const bool refuses = !step.copy && !tensor->is_contiguous();
  return refuses ? Made(refuse(Reason::NeedsCopy)) : right(tensor, step);
}

Made as_strided_at_an_absolute_offset(const TensorPtr& tensor, const Step& step,
                                      const Apply& right) {
  if (step.op != StepOp::AsStrided) return right(tensor, step);
  return tensor->as_strided(step.sizes, step.strides, step.offset_increment);
}

Made contiguous_if_innermost_stride_is_1(const TensorPtr& tensor, const Step& step,
                                         const Apply& right) {
  const bool skips_copy =
      step.op == StepOp::Contiguous && tensor->stride(-1) == 1 && !tensor->is_contiguous();
  return skips_copy ? tensor : right(tensor, step);
}

Made clone_strided_that_packs(const TensorPtr& tensor, const Step& step, const Apply& right) {
  const bool packs = step.op == StepOp::CloneStrided && !tensor->is_dense();
  return right(tensor, packs ? Step{.op = StepOp::Clone} : step);
}

}  // namespace

Kind view_bugs() {
  return {"views and the copies that they fall back on",
          {{.name = "permute-by-the-inverse", .apply = permute_by_the_inverse},
           {.name = "slice-drops-the-sources-offset", .apply = slice_from_offset_0},
           {.name = "slice-count-rounds-down", .apply = slice_rounding_down},
           {.name = "expand-keeps-a-size-1-stride", .apply = expand_keeping_a_stride},
           {.name = "reshape-reads-in-memory-order", .apply = reshape_in_memory_order},
           {.name = "view-needs-a-contiguous-source", .apply = view_only_if_contiguous},
           {.name = "as-strided-offset-is-absolute", .apply = as_strided_at_an_absolute_offset},
           {.name = "strided-clone-closes-the-gaps", .apply = clone_strided_that_packs},
           {.name = "contiguous-checks-only-the-last-stride",
            .apply = contiguous_if_innermost_stride_is_1}}};
}

}  // namespace layoutcheck::planted
