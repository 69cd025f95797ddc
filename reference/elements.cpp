#include "reference/elements.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <c10/core/InferenceMode.h>

#include <array>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

// The fill of docs/targets.md, in ATen's arithmetic.
at::Tensor positional_values(std::int64_t count, ScalarType dtype) {
  const at::Tensor values = at::arange(count, at::kLong).mul_(37).add_(11).remainder_(251);
  if (dtype == ScalarType::Bool) {
    values.remainder_(2);
  } else if (c10::isSignedType(aten_type(dtype))) {
    values.sub_(125);
  }
  return values.to(aten_type(dtype));
}

template <class Bits>
Digest hash_packed(const at::Tensor& packed) {
  Digester digester;
  const auto* const elements = static_cast<const Bits*>(packed.const_data_ptr());
  for (const Bits bits : std::span(elements, static_cast<std::size_t>(packed.numel()))) {
    digester.add(bits);
  }
  return digester.digest();
}

}  // namespace

struct Elements::State {
  at::Tensor tensor;
  // No step writes to its source, so every case can read these same buffers.
  std::array<at::Tensor, kCountOf<ScalarType>> fills;
};

Elements::Elements() : state_(std::make_unique<State>()) { quieten_aten(); }

Elements::~Elements() = default;

void Elements::fill_by_position(std::int64_t count, ScalarType source_dtype, ScalarType dtype) {
  const c10::InferenceMode no_autograd;
  at::Tensor& fill = state_->fills[index_of(source_dtype)];
  if (!fill.defined() || fill.numel() < count) fill = positional_values(2 * count, source_dtype);
  state_->tensor = fill;
  if (dtype == source_dtype) return;
  as_strided({count}, {1}, 0);
  copy_to({1}, dtype);
}

void Elements::fill_with(std::int64_t count, Scalar value, ScalarType dtype) {
  const c10::InferenceMode no_autograd;
  state_->tensor =
      std::visit([&](auto number) { return at::full({count}, number, aten_type(dtype)); }, value);
}

void Elements::as_strided(IntList sizes, IntList strides, std::int64_t storage_offset) {
  const c10::InferenceMode no_autograd;
  state_->tensor = state_->tensor.as_strided(ref(sizes), ref(strides), storage_offset);
}

void Elements::copy_to(IntList strides, ScalarType dtype) {
  const c10::InferenceMode no_autograd;
  const at::Tensor copy(
      at::detail::empty_strided_cpu(state_->tensor.sizes(), ref(strides), aten_type(dtype)));
  state_->tensor = copy.copy_(state_->tensor);
}

Digest Elements::digest() {
  const c10::InferenceMode no_autograd;
  const at::Tensor& tensor = state_->tensor;
  const at::Tensor packed =
      tensor.is_contiguous()
          ? tensor
          : at::Tensor(at::detail::empty_cpu(tensor.sizes(), tensor.scalar_type())).copy_(tensor);
  switch (packed.element_size()) {
    case 1: return hash_packed<std::uint8_t>(packed);
    case 2: return hash_packed<std::uint16_t>(packed);
    case 4: return hash_packed<std::uint32_t>(packed);
    default: return hash_packed<std::uint64_t>(packed);
  }
}

std::vector<double> Elements::values() const {
  const c10::InferenceMode no_autograd;
  const at::Tensor packed = state_->tensor.to(at::kDouble).contiguous();
  const auto* const first = static_cast<const double*>(packed.const_data_ptr());
  return {first, first + packed.numel()};
}

}  // namespace layoutcheck::reference
