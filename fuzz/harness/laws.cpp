#include "fuzz/harness/laws.h"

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

bool failed_resize_changes_nothing(Tensor tensor, const Dims& sizes) {
  const Tensor before = tensor;
  return tensor.resize(sizes)
             ? tensor.numel() <= before.capacity() && tensor.dim_order() == before.dim_order()
             : tensor.layout() == before.layout() && tensor.extent_bytes() == before.extent_bytes();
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
  if (test.op == Op::Validate) return std::nullopt;
  if (data != DataUse::None && !data_changes_no_decision(core, test, outcome))
    return "data-changes-a-decision";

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
  if (!failed_resize_changes_nothing(tensor, test.strides)) return "failed-resize-changes-tensor";
  return std::nullopt;
}

}  // namespace layoutcheck
