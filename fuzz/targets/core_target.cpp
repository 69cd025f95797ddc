#include "fuzz/targets/core_target.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/core_as_pytorch.h"
#include "fuzz/targets/elements.h"
#include "fuzz/targets/overflow_watch.h"
#include "layoutcheck/device/simulated_device.h"
#include "layoutcheck/tensor.h"

namespace layoutcheck {
namespace {

Result<TensorPtr> from_values(const Case& test, const Context& context) {
  if (context.shape_only) {
    return tensor_of_values({test.sizes, test.dim_order, test.strides},
                            placeholder_storage(test.count * item_size(test.source_dtype)),
                            test.source_dtype, test.dtype_or_default(), test.dynamism, context);
  }
  return with_value_type(test.source_dtype, [&]<class T>(T) {
    std::vector<T> values(test.count);
    for (std::int64_t i = 0; i < test.count; ++i) values[i] = value_at_position<T>(i);
    return make_tensor_ptr<T>(test.sizes, std::move(values), test.dim_order, test.strides,
                              test.dtype_or_default(), test.dynamism, context);
  });
}

Result<TensorPtr> from_bytes(const Case& test, const Context& context) {
  if (context.shape_only) {
    return tensor_of_bytes({test.sizes, test.dim_order, test.strides},
                           placeholder_storage(test.buffer_bytes.value_or(0)),
                           test.dtype_or_default(), test.dynamism, context);
  }
  return make_tensor_ptr(test.sizes, owned_bytes(test), test.dim_order, test.strides,
                         test.dtype_or_default(), test.dynamism, context);
}

Result<TensorPtr> copy_to_view(const Tensor& source, const Dims& strides) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_strided({source.sizes(), {}, strides}, 0, source.dtype(), std::nullopt,
                                  Dynamism::Bound, source.context(), spec));
  // In ExecuTorch's profiles, the step is a copy within host memory.
  if (!source.is_cpu() && source.context().profile != Profile::PyTorch) {
    return refuse(Reason::NotOnCpu);
  }
  // Like the buffer of any view in a case, this one is never null. Its gaps hold zeros.
  std::vector<std::uint8_t> zeros(
      source.context().shape_only ? 1 : std::max<std::int64_t>(spec.span_bytes, 1));
  void* const data = zeros.data();
  auto destination = std::make_shared<Tensor>(
      spec, std::make_shared<Storage>(data, spec.span_bytes, Device{},
                                      [kept = std::move(zeros)](void*) {}));
  LAYOUTCHECK_TRY(destination->copy_(source));
  return destination;
}

// Reads a device tensor with the bare allocator, so that a faulty transfer cannot undo itself.
template <class Read>
auto read_elements(const Tensor& tensor, DeviceAllocator& device, const Read& read) {
  HostElements elements{tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype()};
  std::vector<std::byte> fetched;
  if (!tensor.is_cpu() && !tensor.is_empty()) {
    fetched.resize(tensor.extent_bytes());
    const bool copied = device
                            .copy_device_to_host(fetched.data(), tensor.data_ptr(), fetched.size(),
                                                 tensor.device_index())
                            .has_value();
    elements.first = copied ? fetched.data() : nullptr;
  }
  return read(elements);
}

}  // namespace

void report_layout(const Layout& layout, Outcome& outcome) {
  outcome.verdict = Verdict::Accept;
  outcome.sizes = layout.sizes;
  outcome.dim_order = layout.dim_order;
  outcome.strides = layout.strides;
  outcome.numel = layout.numel;
}

CoreTarget::CoreTarget(StrideRule factory_strides, std::shared_ptr<DeviceAllocator> device)
    : factory_strides_(factory_strides),
      device_(device ? std::move(device) : std::make_shared<SimulatedDevice>()) {}

void CoreTarget::validate(const Case& test, Outcome& outcome) {
  if (test.is_typed()) {
    const auto nbytes =
        validate_tensor_layout(test.sizes, test.dim_order, test.strides, test.dtype_or_default(),
                               test.buffer_bytes, test.profile);
    if (!nbytes) return outcome.reject(0, nbytes.error().reason);
    outcome.nbytes = *nbytes;
    outcome.dtype = test.dtype_or_default();
  }
  const auto layout =
      validate_tensor_layout(test.sizes, test.dim_order, test.strides, test.profile);
  if (layout) {
    report_layout(*layout, outcome);
  } else {
    outcome.reject(0, layout.error().reason);
  }
}

Result<TensorPtr> CoreTarget::make(const Case& test, const Context& context) {
  const ScalarType dtype = test.dtype_or_default();
  if (test.profile == Profile::PyTorch) return make_as_pytorch(test, borrowed_.data(), context);
  switch (test.op) {
    case Op::Validate:
    case Op::FromBlob:
      if (!test.buffer_bytes) {
        return make_tensor_ptr(test.sizes, static_cast<void*>(borrowed_.data()), test.dim_order,
                               test.strides, dtype, {}, test.dynamism, nullptr, context);
      }
      [[fallthrough]];
    case Op::View: {
      auto maker = for_blob(borrowed_.data(), test.sizes, dtype);
      auto&& ready = std::move(maker)
                         .dim_order(test.dim_order)
                         .strides(test.strides)
                         .buffer_bytes(test.buffer_bytes)
                         .dynamism(test.dynamism)
                         .context(context);
      return test.op == Op::View ? std::move(ready).make_view(test.storage_offset)
                                 : std::move(ready).make_tensor_ptr();
    }
    case Op::Empty: return empty_strided(test.sizes, test.strides, dtype, test.dynamism, context);
    case Op::FromBytes: return from_bytes(test, context);
    case Op::FromValues: return from_values(test, context);
    case Op::Zeros: return zeros(test.sizes, dtype, test.dynamism, context);
    case Op::Ones: return ones(test.sizes, dtype, test.dynamism, context);
    case Op::Full:
      return full_strided(test.sizes, test.strides, test.value, dtype, test.dynamism, context);
    case Op::Rand: return rand_strided(test.sizes, test.strides, dtype, test.dynamism, context);
    case Op::Randn: return randn_strided(test.sizes, test.strides, dtype, test.dynamism, context);
    case Op::Randint:
      return randint_strided(test.low, test.high, test.sizes, test.strides, dtype, test.dynamism,
                             context);
  }
  std::unreachable();
}

Result<TensorPtr> CoreTarget::apply(const TensorPtr& tensor, const Step& step) {
  std::optional<ScopedDeviceAllocator> registered;
  if (!tensor->is_cpu() || step.op == StepOp::To) registered.emplace(DeviceType::CUDA, device_);
  const bool as_pytorch = tensor->context().profile == Profile::PyTorch;
  switch (step.op) {
    case StepOp::Alias: return make_tensor_ptr(tensor, step.sizes, step.dim_order, step.strides);
    case StepOp::Resize: LAYOUTCHECK_TRY(resize_tensor_ptr(tensor, step.sizes)); return tensor;
    case StepOp::Clone:
      return as_pytorch ? clone_as_pytorch(*tensor, step.dtype)
                        : clone_tensor_ptr(tensor, step.dtype);
    case StepOp::To:
      if (!as_pytorch) return clone_tensor_ptr_to(tensor, step.device);
      return tensor->device() == step.device ? tensor : clone_on(step.device, *tensor);
    case StepOp::Copy: return copy_to_view(*tensor, step.strides);
    case StepOp::Permute: return tensor->permute(step.axes);
    case StepOp::Slice: return tensor->slice(step.dim, step.start, step.end, step.step);
    case StepOp::Expand: return tensor->expand(step.sizes);
    case StepOp::Reshape: return tensor->reshape(step.sizes, step.copy);
    case StepOp::Contiguous: return tensor->contiguous();
    case StepOp::CloneStrided: return tensor->clone_strided();
    case StepOp::AsStrided:
      return tensor->as_strided(step.sizes, step.strides,
                                wrapping_add(tensor->storage_offset(), step.offset_increment));
  }
  std::unreachable();
}

Result<TensorPtr> CoreTarget::start(const Case& test, DataUse data) {
  Context context(test.profile);
  context.shape_only = data == DataUse::None;
  context.stride_rule = factory_strides_;
  if (borrows_buffer(test.op) && (!context.shape_only || borrowed_.empty())) {
    borrowed_ = borrowed_buffer(test, data);
  }
  if (is_random(test.op)) {  // The same case draws the same numbers, in any process.
    Digester seed;
    for (const Dims* const list : {&test.sizes, &test.strides}) {
      for (const std::int64_t value : *list) seed.add(value);
    }
    manual_seed(std::to_underlying(seed.digest()));
  }
  auto tensor = make(test, context);
  if (tensor && test.op == Op::Empty && !context.shape_only) {
    fill_by_position((*tensor)->data_ptr(), (*tensor)->extent_bytes(), (*tensor)->dtype());
  }
  return tensor;
}

void CoreTarget::run_chain(const Case& test, DataUse data, Outcome& outcome) {
  // A bare from_blob never touches its buffer, so its strides say all there is to say.
  if (test.op == Op::FromBlob && test.then.empty() && data == DataUse::Digest) data = DataUse::None;
  auto tensor = start(test, data);
  TensorPtr source;
  std::size_t step = 0;
  for (; tensor && step < test.then.size(); ++step) {
    if (data != DataUse::None) {
      outcome.earlier_digests.push_back(read_elements(**tensor, *device_, digest_of));
    }
    source = *tensor;
    tensor = apply(source, test.then[step]);
  }
  if (!tensor) {
    if (test.profile != Profile::PyTorch ||
        !is_library_limit(tensor.error().reason, source.get(),
                          step == 0 ? nullptr : &test.then[step - 1])) {
      return outcome.reject(step, tensor.error().reason);
    }
    outcome = {.verdict = Verdict::Unsupported,
               .message = "core lacks this: " + tensor.error().message()};
    return;
  }
  report_layout((*tensor)->layout(), outcome);
  if (test.op == Op::View || !test.then.empty()) {
    outcome.storage_offset = (*tensor)->storage_offset();
  }
  outcome.dtype = (*tensor)->dtype();
  outcome.device = (*tensor)->device();
  if (data == DataUse::None) return;
  read_elements(**tensor, *device_, [&](const HostElements& elements) {
    report_elements(elements, test.op, data, outcome);
  });
}

void CoreTarget::answer_case(const Case& test, DataUse data, Outcome& outcome) {
  const std::uint64_t overflows_before = signed_overflow_count();
  const auto lack = test.profile == Profile::PyTorch ? outside_pytorch_support(test) : std::nullopt;
  if (lack) {
    outcome = {.verdict = Verdict::Unsupported, .message = std::string(*lack)};
  } else if (test.op == Op::Validate) {
    validate(test, outcome);
  } else {
    run_chain(test, data, outcome);
  }
  if (signed_overflow_count() != overflows_before) outcome.overflow = true;
}

Outcome CoreTarget::run_one(const Case& test, DataUse data) {
  Outcome outcome;
  answer_case(test, data, outcome);
  return outcome;
}

Result<TensorPtr> CoreTarget::final_tensor(const Case& test, DataUse data) {
  auto tensor = start(test, data);
  for (const Step& step : test.then) {
    if (tensor) tensor = apply(*tensor, step);
  }
  return tensor;
}

}  // namespace layoutcheck
