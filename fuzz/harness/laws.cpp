#include "fuzz/harness/laws.h"

#include <algorithm>
#include <array>

#include "fuzz/targets/elements.h"
#include "fuzz/targets/footprint.h"
#include "layoutcheck/tensor.h"

namespace layoutcheck {
namespace {

Result<TensorPtr> borrow_nothing(const Dims& sizes, const Dims& dim_order, const Dims& strides,
                                 Profile profile) {
  return make_tensor_ptr(sizes, nullptr, dim_order, strides, ScalarType::Byte, {}, Dynamism::Bound,
                         nullptr, profile);
}

bool factory_accepts_what_validator_does(const Case& test) {
  const auto valid = validate_tensor_layout(test.sizes, test.dim_order, test.strides, test.profile);
  const auto made = borrow_nothing(test.sizes, test.dim_order, test.strides, test.profile);
  if (valid) return made && (*made)->layout() == *valid;
  return !made || valid.error().reason == Reason::StrideOverflow;
}

bool own_layout_rebuilds(const Tensor& tensor) {
  const Profile profile = tensor.context().profile;
  auto rebuilt = for_blob(nullptr, tensor.sizes(), tensor.dtype())
                     .dim_order(tensor.dim_order())
                     .strides(tensor.strides())
                     .context(profile);
  const auto dense = borrow_nothing(tensor.sizes(), tensor.dim_order(), tensor.strides(), profile);
  if (dense && (*dense)->layout() == tensor.layout()) return true;
  const auto view = std::move(rebuilt).make_view(tensor.storage_offset());
  return view && (*view)->layout() == tensor.layout();
}

Digest digest_of(const Tensor& tensor) {
  if (tensor.context().shape_only) return {};
  return digest_of(
      HostElements{tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype()});
}

bool cloning_twice_is_cloning_once(const Tensor& tensor) {
  const auto once = clone_tensor_ptr(tensor);
  if (!once) return !tensor.is_cpu() || once.error().reason == Reason::NbytesOverflow;
  const auto twice = clone_tensor_ptr(*once);
  return twice && (*twice)->layout() == (*once)->layout() && (*once)->sizes() == tensor.sizes() &&
         digest_of(**twice) == digest_of(**once) && digest_of(**once) == digest_of(tensor);
}

bool contiguous_clone_has_the_same_elements(const Tensor& tensor) {
  const auto clone = tensor.is_cpu() ? tensor.clone_contiguous() : refuse(Reason::NotOnCpu);
  if (!clone) return !tensor.is_cpu() || tensor.context().shape_only || tensor.is_empty();
  return (*clone)->is_contiguous() && digest_of(**clone) == digest_of(tensor);
}

// Only a tensor of one element has an item.
bool item_is_the_only_element(const Tensor& tensor) {
  const auto item = tensor.item<double>();
  if (!tensor.is_cpu() || tensor.context().shape_only || !has_values(tensor.dtype()) ||
      tensor.numel() != 1) {
    return !item;
  }
  return item && with_value_type(tensor.dtype(), [&]<class T>(T) {
           return *item == convert<double>(load<T>(tensor.data_ptr(), 0));
         });
}

bool failed_resize_changes_nothing(Tensor tensor, const Dims& sizes) {
  const Tensor before = tensor;
  return tensor.resize(sizes)
             ? tensor.numel() <= before.capacity() && tensor.dim_order() == before.dim_order()
             : tensor.layout() == before.layout() && tensor.extent_bytes() == before.extent_bytes();
}

bool negative_dims_count_from_the_end(const Tensor& tensor) {
  const std::int64_t rank = tensor.dim();
  for (std::int64_t dim = 0; dim < rank; ++dim) {
    if (tensor.size(dim - rank) != tensor.sizes()[dim] ||
        tensor.stride(dim) != tensor.strides()[dim]) {
      return false;
    }
  }
  return !tensor.size(rank) && !tensor.stride(-rank - 1);
}

bool contiguous_means_row_major(const Tensor& tensor) {
  return tensor.is_empty() ||
         tensor.is_contiguous() == validate_tensor_layout(tensor.sizes(),
                                                          Dims::iota(tensor.sizes().size()),
                                                          tensor.memory_strides(), Profile::PyTorch)
                                       .has_value();
}

bool borrowing_alias_is_sharing_alias(const TensorPtr& tensor) {
  const auto shares = make_tensor_ptr(tensor);
  const auto borrows = make_tensor_ptr(*tensor);
  if (!shares || !borrows) return !shares && !borrows && shares.error() == borrows.error();
  return (*shares)->layout() == (*borrows)->layout() &&
         (*shares)->device() == (*borrows)->device() &&
         (*shares)->data_ptr() == (*borrows)->data_ptr();
}

bool like_forms_keep_the_layout(const TensorPtr& tensor) {
  const auto plain =
      borrow_nothing(tensor->sizes(), tensor->dim_order(), {}, tensor->context().profile);
  constexpr ScalarType kDtype = ScalarType::Half;
  const std::array made{empty_like(tensor, kDtype), ones_like(tensor, kDtype),
                        rand_like(tensor, kDtype), randn_like(tensor, kDtype),
                        randint_like(tensor, 0, 2, kDtype)};
  return std::ranges::all_of(made, [&](const Result<TensorPtr>& like) {
    return like ? plain && (*like)->layout() == (*plain)->layout()
                : like.error().reason == Reason::NbytesOverflow;
  });
}

// It can take exactly the storage that it reaches, and then cannot move one element further.
bool storage_bounds_are_exact(Tensor tensor) {
  if (tensor.is_empty() || tensor.memory_strides() != tensor.strides()) return true;
  const std::int64_t offset = tensor.storage_offset();
  const std::int64_t needed = (offset * tensor.itemsize()) + tensor.extent_bytes();
  return !tensor.set_storage(nullptr) && !tensor.set_storage(placeholder_storage(needed - 1)) &&
         tensor.set_storage(placeholder_storage(needed)) &&
         !tensor.set_sizes_and_strides(tensor.sizes(), tensor.strides(), offset + 1) &&
         tensor.set_sizes_and_strides(tensor.sizes(), tensor.strides());
}

// Onto itself a copy is allowed. Onto the same bytes one element on, or another shape, it is not.
bool copies_only_where_it_may(const Tensor& tensor) {
  if (!tensor.is_cpu() || tensor.context().shape_only || !tensor.is_dense() || tensor.numel() < 2) {
    return true;
  }
  const auto lay = [&](void* data, const Dims& sizes, ScalarType dtype) {
    return *make_tensor_ptr(sizes, data, dtype).value();
  };
  const Dims most{tensor.numel() - 1};
  const ScalarType other = tensor.dtype() == ScalarType::Byte ? ScalarType::Char : ScalarType::Byte;
  Tensor front = lay(tensor.data_ptr(), most, tensor.dtype());
  const Tensor back = lay(tensor.data_ptr<std::byte>() + tensor.itemsize(), most, tensor.dtype());
  return Tensor(tensor).copy_(tensor) && !front.copy_(tensor) &&
         !front.copy_(lay(tensor.data_ptr(), most, other)) &&
         !front.copy_(lay(nullptr, most, tensor.dtype())) &&
         !lay(nullptr, most, tensor.dtype()).copy_(front) &&
         (tensor.numel() == 2 || (!front.copy_(back) && !Tensor(back).copy_(front)));
}

bool every_call_refuses(const TensorPtr& undefined) {
  return !make_tensor_ptr(undefined) && !resize_tensor_ptr(undefined, {}) &&
         !clone_tensor_ptr(undefined) && !clone_tensor_ptr_to(undefined, DeviceType::CUDA) &&
         !empty_like(undefined);
}

bool nothing_works_after_reset(const TensorPtr& tensor) {
  Tensor before = *tensor;
  tensor->reset();
  return tensor->data_ptr() == nullptr && every_call_refuses(tensor) &&
         every_call_refuses(nullptr) && !before.copy_(*tensor) && !tensor->copy_(before) &&
         !tensor->set_storage(before.storage()) && !tensor->set_sizes_and_strides({}, {}) &&
         !tensor->contiguous() && !tensor->reshape({}) && !tensor->permute({}) &&
         !tensor->as_strided({}, {}) && !tensor->clone_contiguous() && !tensor->item<float>();
}

bool data_changes_no_decision(CoreTarget& core, const Case& test, Outcome with_data) {
  with_data.digest.reset();
  with_data.range.reset();
  with_data.earlier_digests.clear();
  return core.run_one(test, DataUse::None) == with_data;
}

}  // namespace

std::optional<std::string_view> find_broken_law(CoreTarget& core, const Case& test,
                                                std::int64_t max_bytes) {
  if (!factory_accepts_what_validator_does(test)) return "factory-differs-from-validator";
  const DataUse data = data_use_for(test, max_bytes);
  const Outcome outcome = core.run_one(test, data);
  if (outcome.overflow == true) return "signed-overflow";
  if (test.op == Op::Validate || outcome.verdict == Verdict::Unsupported) return std::nullopt;
  if (data != DataUse::None && !data_changes_no_decision(core, test, outcome)) {
    return "data-changes-a-decision";
  }

  const auto made = core.final_tensor(test, data);
  if (!made) return std::nullopt;
  const Tensor& tensor = **made;
  if (!tensor.is_empty() &&
      tensor.extent_bytes() >
          tensor.storage()->nbytes() - (tensor.storage_offset() * tensor.itemsize())) {
    return "tensor-passes-its-storage";
  }
  if (!own_layout_rebuilds(tensor)) return "own-layout-does-not-rebuild";
  if (!cloning_twice_is_cloning_once(tensor)) return "second-clone-differs";
  if (!contiguous_clone_has_the_same_elements(tensor)) return "contiguous-clone-differs";
  if (!item_is_the_only_element(tensor)) return "item-differs";
  if (!failed_resize_changes_nothing(tensor, test.strides)) return "failed-resize-changes-tensor";
  if (!negative_dims_count_from_the_end(tensor)) return "negative-dim-differs";
  if (!contiguous_means_row_major(tensor)) return "contiguous-is-not-row-major";
  if (!borrowing_alias_is_sharing_alias(*made)) return "alias-forms-differ";
  if (!like_forms_keep_the_layout(*made)) return "like-form-changes-layout";
  if (!storage_bounds_are_exact(tensor)) return "storage-bound-is-off";
  if (!copies_only_where_it_may(tensor)) return "copy-misjudges-its-source";
  if (!nothing_works_after_reset(*made)) return "reset-tensor-is-used";
  return std::nullopt;
}

}  // namespace layoutcheck
