#include "reference/tensor.h"

#include <ATen/EmptyTensor.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>
#include <ATen/ops/full.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>

#include <array>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

#include "reference/aten.h"
#include "reference/dtypes.h"

namespace layoutcheck::reference {
namespace {

// At least `count` values of the fill of docs/targets.md, in ATen's arithmetic.
at::Tensor positional_values(std::int64_t count, ScalarType dtype) {
  constexpr std::int64_t kPeriod = 251;
  const at::Tensor values = at::arange(kPeriod, at::kLong).mul_(37).add_(11).remainder_(kPeriod);
  if (dtype == ScalarType::Bool) {
    values.remainder_(2);
  } else if (c10::isSignedType(aten_type(dtype))) {
    values.sub_(125);
  }
  return values.to(aten_type(dtype)).repeat({(count / kPeriod) + 1});
}

// A quantized tensor needs a scale, which no case has, so it is laid out as plain integers.
c10::ScalarType layout_type(ScalarType dtype) { return c10::toUnderlying(aten_type(dtype)); }

// The same layout and buffer length on another device, with no data behind it.
at::Tensor without_data(const at::Tensor& tensor, c10::DeviceType device) {
  static std::max_align_t untouched;
  at::Tensor twin =
      over_memory(&untouched, tensor.storage().nbytes(), tensor.scalar_type(), device);
  twin.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                    tensor.storage_offset());
  return twin;
}

// Throws if the bytes that a tensor reaches overflow. The meta device does not always check.
std::size_t bytes_needed(const at::Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize(),
                                          tensor.storage_offset());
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

Digest digest_of(const at::Tensor& tensor) {
  if (tensor.numel() == 0) return {};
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

// A float that does not fit an integer dtype has no defined value there.
bool is_defined_cast(const at::Tensor& from, const at::Tensor& to) {
  return to.numel() == 0 || !from.is_floating_point() ||
         !c10::isIntegralType(to.scalar_type(), false) ||
         from.to(at::kDouble).trunc().equal(to.to(at::kDouble));
}

}  // namespace

// Without data, `tensor` is still a CPU tensor, since the meta device checks no bounds. It moves
// to the meta device only for a call that would touch the elements.
struct Tensor::State {
  at::Tensor tensor;
  ScalarType dtype = ScalarType::Float;
  Device device;
  bool has_data = false;
  bool was_copied = false;
  // No step writes to its source, so every case can read these same buffers.
  std::array<at::Tensor, kCountOf<ScalarType>> fills;

  void drop_data() {
    if (std::exchange(has_data, false)) tensor = without_data(tensor, at::kCPU);
  }

  template <class Call>
  void call_that_may_copy(const Call& call) {
    const at::Tensor source = has_data ? tensor : without_data(tensor, at::kMeta);
    tensor = call(source);
    was_copied = !tensor.is_alias_of(source);
    if (has_data) return;
    bytes_needed(tensor);
    tensor = without_data(tensor, at::kCPU);
  }

  template <class Call>
  void copy_as(ScalarType to, const Call& call) {
    TORCH_CHECK(casts(dtype, to, tensor.numel()));
    if (!has_values(to)) drop_data();
    const at::Tensor source = tensor;
    call_that_may_copy(call);
    dtype = to;
    if (has_data && !is_defined_cast(source, tensor)) drop_data();
  }

  void copy_to(IntList strides, ScalarType to) {
    const at::Tensor source = tensor;
    copy_as(to, [&](const at::Tensor& from) {
      TORCH_CHECK(strides.size() == from.sizes().size());
      const auto bytes = at::detail::computeStorageNbytes(from.sizes(), ref(strides),
                                                          c10::elementSize(layout_type(to)));
      const at::Tensor buffer =
          at::empty({static_cast<std::int64_t>(bytes / c10::elementSize(layout_type(to)))},
                    from.options().dtype(layout_type(to)));
      if (has_data && bytes > 0) std::memset(buffer.data_ptr(), 0, bytes);
      if (has_data) return buffer.as_strided(from.sizes(), ref(strides)).copy_(from);
      // The checks of a CPU copy, which the meta device skips.
      const at::Tensor view = without_data(buffer, at::kCPU).as_strided(from.sizes(), ref(strides));
      at::assert_no_internal_overlap(view);
      return without_data(view, at::kMeta);
    });
    // Which of two elements at one address is kept depends on the order of the copy.
    if (has_data && !tensor.is_non_overlapping_and_dense() &&
        source.scalar_type() == tensor.scalar_type() && digest_of(tensor) != digest_of(source)) {
      drop_data();
    }
  }

  void resize(IntList sizes) {
    // Elements past the end of the buffer would be new, and uninitialised.
    const at::Tensor trial = without_data(tensor, at::kMeta).resize_(ref(sizes));
    if (bytes_needed(trial) > tensor.storage().nbytes()) drop_data();
    call_that_may_copy([&](const at::Tensor& source) { return source.resize_(ref(sizes)); });
  }

  // PyTorch has no one call for an alias. These are the calls that take the arguments given.
  at::Tensor alias(const Step& step) const {
    const c10::IntArrayRef sizes = step.sizes.empty() ? tensor.sizes() : ref(step.sizes);
    if (!step.strides.empty()) return tensor.as_strided(sizes, ref(step.strides));
    if (step.dim_order.empty()) return step.sizes.empty() ? tensor.alias() : tensor.view(sizes);
    const auto options = at::device(at::kMeta).dtype(at::kByte);
    return tensor.as_strided(sizes,
                             at::empty_permuted(sizes, ref(step.dim_order), options).strides());
  }

  void clone(ScalarType to) {
    copy_as(to, [&](const at::Tensor& source) {
      return to == dtype ? source.clone() : source.to(layout_type(to), false, true);
    });
  }

  // Throws where PyTorch does.
  void apply(const Step& step) {
    was_copied = false;
    switch (step.op) {
      case StepOp::Alias: tensor = alias(step); return;
      case StepOp::Resize: return resize(step.sizes);
      case StepOp::Clone: return clone(step.dtype.value_or(dtype));
      case StepOp::To:
        if (std::exchange(device, step.device) != step.device) clone(dtype);
        return;
      case StepOp::Copy: device = {}; return copy_to(step.strides, dtype);
      case StepOp::Permute: tensor = tensor.permute(ref(step.axes)); return;
      case StepOp::Slice: tensor = tensor.slice(step.dim, step.start, step.end, step.step); return;
      case StepOp::Expand: tensor = tensor.expand(ref(step.sizes)); return;
      case StepOp::Reshape:
        if (step.copy) {
          return call_that_may_copy(
              [&](const at::Tensor& source) { return source.reshape(ref(step.sizes)); });
        }
        tensor = tensor.view(ref(step.sizes));
        return;
      case StepOp::Contiguous:
        return call_that_may_copy([](const at::Tensor& source) { return source.contiguous(); });
      case StepOp::CloneStrided:
        return call_that_may_copy([](const at::Tensor& source) {
          const auto span = at::detail::computeStorageNbytes(source.sizes(), source.strides(), 1);
          return source.as_strided({static_cast<std::int64_t>(span)}, {1})
              .clone()
              .as_strided(source.sizes(), source.strides());
        });
      case StepOp::AsStrided: {
        std::int64_t offset = 0;
        TORCH_CHECK(
            !__builtin_add_overflow(tensor.storage_offset(), step.offset_increment, &offset));
        tensor = tensor.as_strided(ref(step.sizes), ref(step.strides), offset);
        return;
      }
    }
  }
};

Tensor::Tensor() : state_(std::make_unique<State>()) { quieten_aten(); }

Tensor::~Tensor() = default;

void Tensor::start(const Case& test, std::int64_t count, DataUse data) {
  const c10::InferenceMode no_autograd;
  State& state = *state_;
  state.dtype = test.is_typed() ? test.dtype_or_default() : ScalarType::Byte;
  state.device = {};
  state.has_data = data != DataUse::None && has_values(state.dtype) && !is_random(test.op) &&
                   test.op != Op::Validate;
  if (state.has_data && is_constant(test.op)) {
    state.tensor =
        std::visit([&](auto number) { return at::full({count}, number, aten_type(state.dtype)); },
                   test.fill_value());
    return;
  }
  const ScalarType filled =
      state.has_data && test.op == Op::FromValues ? test.source_dtype : state.dtype;
  at::Tensor& fill = state.fills[index_of(filled)];
  if (state.has_data && (!fill.defined() || fill.numel() <= count)) {
    fill = positional_values((2 * count) + 1, filled);
  }
  state.tensor = over_memory(state.has_data ? fill.data_ptr() : &state, count * item_size(filled),
                             layout_type(filled), at::kCPU);
  state.tensor.unsafeGetTensorImpl()->set_sizes_contiguous({count});
  if (filled != state.dtype) state.clone(std::exchange(state.dtype, filled));
}

bool Tensor::as_strided(IntList sizes, IntList strides, std::int64_t storage_offset) {
  const c10::InferenceMode no_autograd;
  return passes([&] {
    state_->tensor = state_->tensor.as_strided(ref(sizes), ref(strides), storage_offset);
  });
}

bool Tensor::apply(const Step& step) {
  const c10::InferenceMode no_autograd;
  State& state = *state_;
  const auto before = std::tuple(state.tensor, state.device, state.has_data);
  if (passes([&] { state.apply(step); })) return true;
  std::tie(state.tensor, state.device, state.has_data) = before;
  return false;
}

bool Tensor::copy_to(IntList strides, ScalarType dtype) {
  const c10::InferenceMode no_autograd;
  return passes([&] { state_->copy_to(strides, dtype); });
}

void Tensor::flip(IntList dims) {
  const c10::InferenceMode no_autograd;
  at::Tensor& tensor = state_->tensor;
  if (!state_->has_data || tensor.numel() == 0) return;
  // As integers of the same size, since flip lacks the wide unsigned dtypes.
  constexpr std::array kBySize{at::kChar, at::kShort, at::kInt, at::kLong};
  tensor = tensor.view(kBySize[std::countr_zero(tensor.itemsize())])
               .flip(ref(dims))
               .view(tensor.scalar_type());
}

View Tensor::view() const {
  return {state_->tensor.sizes(), state_->tensor.strides(), state_->tensor.storage_offset()};
}

std::int64_t Tensor::numel() const { return state_->tensor.numel(); }
ScalarType Tensor::dtype() const { return state_->dtype; }
Device Tensor::device() const { return state_->device; }
bool Tensor::was_copied() const { return state_->was_copied; }

std::optional<Digest> Tensor::digest() const {
  if (!state_->has_data) return std::nullopt;
  const c10::InferenceMode no_autograd;
  return digest_of(state_->tensor);
}

std::optional<std::vector<double>> Tensor::values() const {
  if (!state_->has_data || numel() == 0) return std::nullopt;
  const c10::InferenceMode no_autograd;
  const at::Tensor packed = state_->tensor.to(at::kDouble).contiguous();
  const auto* const first = static_cast<const double*>(packed.const_data_ptr());
  return std::vector(first, first + packed.numel());
}

}  // namespace layoutcheck::reference
