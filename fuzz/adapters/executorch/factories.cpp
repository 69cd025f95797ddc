#include "fuzz/adapters/executorch/factories.h"

#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/core/device_allocator.h>
#include <executorch/runtime/core/span.h>
#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "fuzz/adapters/abort_trap.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/elements.h"
#include "fuzz/targets/footprint.h"
#include "fuzz/targets/overflow_watch.h"

namespace executorch::extension {
// Lets the name be looked up in versions that lack the function. No call matches it.
void validate_tensor_layout(struct NotThere*);
}  // namespace executorch::extension

namespace layoutcheck {
namespace {

namespace aten = executorch::aten;
namespace extension = executorch::extension;
namespace runtime = executorch::runtime;

#ifdef USE_ATEN_LIB
constexpr Profile kProfile = Profile::Aten;
#else
constexpr Profile kProfile = kNativeProfile;
#endif

std::vector<aten::SizesType> sizes_of(const Dims& values) { return {values.begin(), values.end()}; }
std::vector<aten::DimOrderType> order_of(const Dims& values) {
  return {values.begin(), values.end()};
}
aten::ScalarType type_of(ScalarType dtype) { return static_cast<aten::ScalarType>(dtype); }

bool has_call_for(const Case& test) {
  const auto fits_order_type = [](const Dims& order) {
    return std::ranges::all_of(order, std::in_range<aten::DimOrderType, std::int64_t>);
  };
  // The pointer factory is never told how long the buffer is.
  const bool hinges_on_length =
      test.op == Op::FromBlob && test.buffer_bytes && *test.buffer_bytes < rough_bytes(test);
  return test.profile == kProfile && test.op != Op::View && !hinges_on_length &&
         fits_order_type(test.dim_order) && std::ranges::all_of(test.then, [&](const Step& step) {
           // ATen mode has no transfer.
           const StepRule first_lacking = kProfile == Profile::Aten ? StepRule::To : StepRule::Copy;
           return spec_of(step.op).rule < first_lacking && fits_order_type(step.dim_order);
         });
}

// A list for any of the parameter types that ExecuTorch uses. Its own take no vector.
template <class T>
struct AnyList {
  mutable std::vector<T> values;

  // NOLINTBEGIN(google-explicit-constructor)
  operator std::vector<T>() const { return values; }
  operator aten::ArrayRef<T>() const { return {values.data(), values.size()}; }
  operator runtime::Span<T>() const { return {values.data(), values.size()}; }
  operator runtime::Span<const T>() const { return {values.data(), values.size()}; }
  // NOLINTEND(google-explicit-constructor)
};

template <class Sizes>
void validate(const Case& test, const Sizes& sizes, Outcome& outcome) {
  const AnyList order{order_of(test.dim_order)};
  const AnyList strides{sizes_of(test.strides)};
  const auto dtype = type_of(test.dtype_or_default());
  const auto buffer_bytes = static_cast<std::size_t>(test.buffer_bytes.value_or(0));
  const auto answer = [&](bool accepted) {
    outcome.verdict = accepted ? Verdict::Accept : Verdict::Reject;
  };
  outcome.verdict = Verdict::Unsupported;
  if constexpr (requires {
                  extension::validate_tensor_layout(sizes, order, strides) == runtime::Error::Ok;
                }) {
    if (!test.is_typed()) {
      answer(extension::validate_tensor_layout(sizes, order, strides) == runtime::Error::Ok);
    }
  }
  if constexpr (requires {
                  extension::validate_tensor_layout(sizes, order, strides, dtype).ok();
                }) {
    if (test.dtype && !test.buffer_bytes) {
      answer(extension::validate_tensor_layout(sizes, order, strides, dtype).ok());
    }
  }
  if constexpr (requires {
                  extension::validate_tensor_layout(sizes, order, strides, dtype, buffer_bytes)
                      .ok();
                }) {
    if (test.buffer_bytes) {
      answer(extension::validate_tensor_layout(sizes, order, strides, dtype, buffer_bytes).ok());
    }
  }
}

template <class T>
extension::TensorPtr from_values(const Case& test, aten::TensorShapeDynamism dynamism) {
  using Theirs =
      std::conditional_t<std::same_as<T, Half>, aten::Half,
                         std::conditional_t<std::same_as<T, BFloat16>, aten::BFloat16, T>>;
  std::vector<Theirs> values;
  values.reserve(test.count);
  for (std::int64_t i = 0; i < test.count; ++i) {
    values.push_back(std::bit_cast<Theirs>(value_at_position<T>(i)));
  }
  return extension::make_tensor_ptr<Theirs>(sizes_of(test.sizes), std::move(values),
                                            order_of(test.dim_order), sizes_of(test.strides),
                                            type_of(test.dtype_or_default()), dynamism);
}

// Null if ExecuTorch has no such call.
extension::TensorPtr make(const Case& test, void* borrowed) {
  const auto sizes = sizes_of(test.sizes);
  const auto strides = sizes_of(test.strides);
  const auto dtype = type_of(test.dtype_or_default());
  const auto dynamism = static_cast<aten::TensorShapeDynamism>(test.dynamism);
  switch (test.op) {
    case Op::FromBlob:
      return extension::for_blob(borrowed, sizes, dtype)
          .dim_order(order_of(test.dim_order))
          .strides(strides)
          .dynamism(dynamism)
          .make_tensor_ptr();
    case Op::FromBytes:
      return extension::make_tensor_ptr(sizes, owned_bytes(test), order_of(test.dim_order), strides,
                                        dtype, dynamism);
    case Op::FromValues:
      return with_value_type(test.source_dtype, [&]<class T>(T) -> extension::TensorPtr {
        if constexpr (std::same_as<T, bool>) {
          return nullptr;  // A vector<bool> has no data().
        } else {
          return from_values<T>(test, dynamism);
        }
      });
    case Op::Empty: {
      auto tensor = extension::empty_strided(sizes, strides, dtype, dynamism);
      fill_by_position(tensor->mutable_data_ptr(), static_cast<std::int64_t>(tensor->nbytes()),
                       test.dtype_or_default());
      return tensor;
    }
    case Op::Zeros: return extension::zeros(sizes, dtype, dynamism);
    case Op::Ones: return extension::ones(sizes, dtype, dynamism);
    case Op::Full:
      return extension::full_strided(
          sizes, strides, std::visit([](auto number) { return aten::Scalar(number); }, test.value),
          dtype, dynamism);
    case Op::Rand: return extension::rand_strided(sizes, strides, dtype, dynamism);
    case Op::Randn: return extension::randn_strided(sizes, strides, dtype, dynamism);
    case Op::Randint:
      return extension::randint_strided(test.low, test.high, sizes, strides, dtype, dynamism);
    case Op::Validate:
    case Op::View: break;
  }
  return nullptr;
}

// Null if the step returns an error, as only a resize does.
extension::TensorPtr apply(extension::TensorPtr& tensor, const Step& step) {
  switch (spec_of(step.op).rule) {
    case StepRule::Alias:
      return extension::make_tensor_ptr(tensor, sizes_of(step.sizes), order_of(step.dim_order),
                                        sizes_of(step.strides));
    case StepRule::Resize:
      return extension::resize_tensor_ptr(tensor, sizes_of(step.sizes)) == runtime::Error::Ok
                 ? tensor
                 : nullptr;
    case StepRule::Clone:
      return step.dtype ? extension::clone_tensor_ptr(tensor, type_of(*step.dtype))
                        : extension::clone_tensor_ptr(tensor);
    case StepRule::To:
#ifndef USE_ATEN_LIB
      return extension::clone_tensor_ptr_to(
          tensor, aten::Device(static_cast<aten::DeviceType>(step.device.type), step.device.index));
#endif
    case StepRule::Copy:
    case StepRule::View:
    case StepRule::ViewOrCopy: break;
  }
  std::unreachable();  // `has_call_for` has declined the case.
}

Outcome describe(const aten::Tensor& tensor) {
  Outcome outcome{.verdict = Verdict::Accept,
                  .sizes = Dims(tensor.sizes()),
                  .strides = Dims(tensor.strides()),
                  .numel = tensor.numel(),
                  .dtype = static_cast<ScalarType>(tensor.scalar_type())};
#ifndef USE_ATEN_LIB
  outcome.dim_order = Dims(tensor.dim_order());
  outcome.device = Device(static_cast<DeviceType>(tensor.device_type()), tensor.device_index());
#endif
  return outcome;
}

// In ATen mode a refusal may also be ATen's exception.
std::optional<std::string> find_refusal(const std::function<void()>& call) {
#ifdef USE_ATEN_LIB
  return run_trapped([&] {
    try {
      return call();
    } catch (const c10::Error& error) {
      keep_log_message(error.what_without_backtrace(), true);
    }
    leave_trapped_call();
  });
#else
  return run_trapped(call);
#endif
}

// ATen mode lets a resize pass the end of the buffer, which the adapter must not then read.
bool fits_its_buffer([[maybe_unused]] const aten::Tensor& tensor) {
#ifdef USE_ATEN_LIB
  return tensor.nbytes() <= tensor.storage().nbytes();
#else
  return true;
#endif
}

void run_chain(const Case& test, DataUse data, Outcome& outcome) {
  auto borrowed = borrowed_buffer(test, test.op == Op::FromBlob ? data : DataUse::None);
  extension::TensorPtr tensor;
  auto aborted = find_refusal([&] { tensor = make(test, borrowed.data()); });
  if (!aborted && !tensor) {
    outcome.verdict = Verdict::Unsupported;
    return;
  }
  std::vector<Digest> earlier;
  std::size_t step = 0;
  for (; !aborted && tensor; ++step) {
    outcome = describe(*tensor);
    if (!fits_its_buffer(*tensor)) break;
    const HostElements elements{tensor->const_data_ptr(), outcome.sizes.value(),
                                outcome.strides.value(), outcome.dtype.value()};
    if (step == test.then.size()) {
      report_elements(elements, test.op, data, outcome);
      break;
    }
    if (data != DataUse::None) earlier.push_back(digest_of(elements));
    aborted = find_refusal([&] { tensor = apply(tensor, test.then[step]); });
  }
  if (aborted || !tensor) {
    outcome = {
        .verdict = Verdict::Reject, .step = step, .message = aborted.value_or("returned an error")};
  }
  outcome.earlier_digests = std::move(earlier);
}

#ifndef USE_ATEN_LIB
// "Device" memory that the adapter can read like any other.
class HostBackedAllocator final : public runtime::DeviceAllocator {
 public:
  runtime::Result<void*> allocate(std::size_t nbytes, runtime::etensor::DeviceIndex,
                                  std::size_t) override {
    return operator new(nbytes);
  }
  void deallocate(void* data, runtime::etensor::DeviceIndex) override { operator delete(data); }
  runtime::Error copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                     runtime::etensor::DeviceIndex) override {
    if (nbytes > 0) std::memcpy(to, from, nbytes);
    return runtime::Error::Ok;
  }
  runtime::Error copy_device_to_host(void* to, const void* from, std::size_t nbytes,
                                     runtime::etensor::DeviceIndex index) override {
    return copy_host_to_device(to, from, nbytes, index);
  }
  aten::DeviceType device_type() const override { return aten::DeviceType::CUDA; }
};
#endif

void keep_message(et_timestamp_t, et_pal_log_level_t level, const char*, const char*, std::size_t,
                  const char* message, std::size_t) {
  if (level == kFatal || level == kError) keep_log_message(message, level == kFatal);
}

}  // namespace

void start_executorch() {
  runtime::register_pal(runtime::PalImpl::create(nullptr, leave_trapped_call, nullptr, nullptr,
                                                 keep_message, nullptr, nullptr, __FILE__));
  runtime::runtime_init();
#ifndef USE_ATEN_LIB
  static HostBackedAllocator allocator;
  runtime::register_device_allocator(&allocator);
#endif
}

void FactoryTarget::answer_case(const Case& test, DataUse data, Outcome& outcome) {
  const std::uint64_t overflows_before = signed_overflow_count();
  if (!has_call_for(test) || !can_leave_process(test, data)) {
    outcome.verdict = Verdict::Unsupported;
  } else if (test.op == Op::Validate) {
    validate(test, AnyList{sizes_of(test.sizes)}, outcome);
  } else {
    run_chain(test, data, outcome);
  }
  if (signed_overflow_count() != overflows_before) outcome.overflow = true;
  free_abandoned_memory();
}

}  // namespace layoutcheck
