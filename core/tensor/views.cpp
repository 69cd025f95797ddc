// The members of `Tensor` that make PyTorch's views.

#include "layoutcheck/tensor/tensor.h"
#include "layoutcheck/tensor/view_layout.h"

namespace layoutcheck {
namespace {

// A factory may have kept a wrapped stride, and no view can be built on one.
Status check_source(const Tensor& source) {
  if (!source.defined()) return refuse(Reason::UndefinedTensor);
  const Dims& strides = source.strides();
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (strides[dim] < 0) return refuse_dim(Reason::NegativeStride, dim, strides[dim]);
  }
  const Dims true_strides = source.memory_strides();
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (source.sizes()[dim] > 1 && strides[dim] != true_strides[dim]) {
      return refuse_dim(Reason::StrideOverflow, dim, strides[dim],
                        limits_of(source.context().profile).size);
    }
  }
  return {};
}

Result<TensorPtr> view_of(const Tensor& source, const Result<ViewLayout>& view) {
  LAYOUTCHECK_TRY(check_source(source));
  LAYOUTCHECK_TRY(view);
  // It wraps only for a view with no elements, and is then negative, which is refused.
  const auto offset = static_cast<std::uint64_t>(source.storage_offset()) + view->offset_increment;
  return source.as_strided(view->sizes, view->strides, static_cast<std::int64_t>(offset));
}

}  // namespace

Result<TensorPtr> Tensor::as_strided(const Dims& new_sizes, const Dims& new_strides,
                                     std::optional<std::int64_t> new_offset) const {
  LAYOUTCHECK_TRY(check_source(*this));
  auto view = std::make_shared<Tensor>(*this);
  LAYOUTCHECK_TRY(view->set_sizes_and_strides(new_sizes, new_strides, new_offset));
  return view;
}

Result<TensorPtr> Tensor::permute(const Dims& axes) const {
  return view_of(*this, permuted(layout(), axes));
}

Result<TensorPtr> Tensor::slice(std::int64_t dim, std::int64_t start, std::int64_t end,
                                std::int64_t step) const {
  return view_of(*this, sliced(layout(), dim, start, end, step));
}

Result<TensorPtr> Tensor::expand(const Dims& new_sizes) const {
  return view_of(*this, expanded(layout(), new_sizes));
}

Result<TensorPtr> Tensor::contiguous() const {
  LAYOUTCHECK_TRY(check_source(*this));
  return is_contiguous() ? as_strided(sizes(), strides()) : clone_contiguous();
}

Result<TensorPtr> Tensor::clone_strided() const {
  LAYOUTCHECK_TRY(check_source(*this));
  // As in `reshape`, only the result has to fit this tensor's profile.
  Tensor wide = *this;
  wide.spec_.context.profile = Profile::PyTorch;
  const auto span = wide.as_strided({extent_bytes() / itemsize()}, {1});
  LAYOUTCHECK_TRY(span);
  const auto copy = (*span)->clone_contiguous();
  LAYOUTCHECK_TRY(copy);
  (*copy)->spec_.context = context();
  return (*copy)->as_strided(sizes(), strides());
}

Result<TensorPtr> Tensor::reshape(const Dims& given_sizes, bool may_copy) const {
  LAYOUTCHECK_TRY(check_source(*this));
  const auto new_sizes = infer_sizes(given_sizes, numel());
  LAYOUTCHECK_TRY(new_sizes);
  const auto new_strides = reshaped_strides(layout(), *new_sizes);
  if (new_strides) return as_strided(*new_sizes, *new_strides);
  if (!may_copy) return std::unexpected(new_strides.error());
  // The copy in between is PyTorch's, so that only the result has to fit this tensor's profile.
  Tensor wide = *this;
  wide.spec_.context.profile = Profile::PyTorch;
  const auto packed = wide.clone_contiguous();
  LAYOUTCHECK_TRY(packed);
  (*packed)->spec_.context = context();
  return (*packed)->view(*new_sizes);
}

}  // namespace layoutcheck
