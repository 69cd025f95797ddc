// layoutcheck-executorch: a target that makes each case's calls on the real ExecuTorch.

#include <dlfcn.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/core/device_allocator.h>
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
#include <executorch/extension/threadpool/threadpool_guard.h>
#endif

#include <algorithm>
#include <cstring>
#include <iostream>
#include <utility>

#include "fuzz/adapters/executorch/abort_trap.h"
#include "fuzz/adapters/executorch/kernels.h"
#include "fuzz/adapters/executorch/methods.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/protocol/server.h"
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
  return test.profile == kNativeProfile && test.op != Op::View && !hinges_on_length &&
         fits_order_type(test.dim_order) && std::ranges::all_of(test.then, [&](const Step& step) {
           return spec_of(step.op).rule < StepRule::Copy && fits_order_type(step.dim_order);
         });
}

template <class Sizes>
void validate(const Case& test, const Sizes& sizes, Outcome& outcome) {
  const auto order = order_of(test.dim_order);
  const auto strides = sizes_of(test.strides);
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
      return extension::clone_tensor_ptr_to(
          tensor, aten::Device(static_cast<aten::DeviceType>(step.device.type), step.device.index));
    case StepRule::Copy:
    case StepRule::View:
    case StepRule::ViewOrCopy: break;
  }
  std::unreachable();  // `has_call_for` has declined the case.
}

Outcome describe(const aten::Tensor& tensor) {
  return {.verdict = Verdict::Accept,
          .sizes = Dims(tensor.sizes()),
          .dim_order = Dims(tensor.dim_order()),
          .strides = Dims(tensor.strides()),
          .numel = tensor.numel(),
          .dtype = static_cast<ScalarType>(tensor.scalar_type()),
          .device = Device(static_cast<DeviceType>(tensor.device_type()), tensor.device_index())};
}

void run_chain(const Case& test, DataUse data, Outcome& outcome) {
  auto borrowed = borrowed_buffer(test, test.op == Op::FromBlob ? data : DataUse::None);
  extension::TensorPtr tensor;
  auto aborted = run_trapped([&] { tensor = make(test, borrowed.data()); });
  if (!aborted && !tensor) {
    outcome.verdict = Verdict::Unsupported;
    return;
  }
  std::vector<Digest> earlier;
  std::size_t step = 0;
  for (; !aborted && tensor; ++step) {
    outcome = describe(*tensor);
    const HostElements elements{tensor->const_data_ptr(), outcome.sizes.value(),
                                outcome.strides.value(), outcome.dtype.value()};
    if (step == test.then.size()) {
      report_elements(elements, test.op, data, outcome);
      break;
    }
    if (data != DataUse::None) earlier.push_back(digest_of(elements));
    aborted = run_trapped([&] { tensor = apply(tensor, test.then[step]); });
  }
  if (aborted || !tensor) {
    outcome = {
        .verdict = Verdict::Reject, .step = step, .message = aborted.value_or("returned an error")};
  }
  outcome.earlier_digests = std::move(earlier);
}

class ExecuTorchTarget final : public Target {
 public:
  void run(std::span<const Job> jobs) override {
    for (const auto& [test, data, outcome, call] : jobs) {
      if (call != nullptr) {
        kernels_.call(*call, *outcome);
        continue;
      }
      outcome->clear();
      const std::uint64_t overflows_before = signed_overflow_count();
      if (!has_call_for(*test) || !can_leave_process(*test, data)) {
        outcome->verdict = Verdict::Unsupported;
      } else if (test->op == Op::Validate) {
        validate(*test, sizes_of(test->sizes), *outcome);
      } else {
        run_chain(*test, data, *outcome);
      }
      if (signed_overflow_count() != overflows_before) outcome->overflow = true;
      free_abandoned_memory();
    }
  }
  bool takes_calls() const override { return true; }
  Outcome describe() override { return Kernels::describe(); }

 private:
  Kernels kernels_;
};

}  // namespace
}  // namespace layoutcheck

// Each argument is a shared library that registers more kernels. The last two may ask for a whole
// run of a method instead of cases: see method_run.h.
int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  layoutcheck::trap_aborts();
  const bool runs_method = argc > 2 && std::string_view(argv[argc - 2]) == "--run-method";
  for (const char* const library : std::span(argv, runs_method ? argc - 2 : argc).subspan(1)) {
    if (dlopen(library, RTLD_NOW) != nullptr) continue;
    std::cerr << dlerror() << '\n';
    return 1;
  }
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
  // An abort cannot jump out of another thread, and each worker has one core.
  const executorch::extension::threadpool::NoThreadPoolGuard one_thread;
#endif
  static layoutcheck::HostBackedAllocator allocator;
  executorch::runtime::register_device_allocator(&allocator);
  if (runs_method) layoutcheck::run_method(layoutcheck::parse_method_request(argv[argc - 1]));
  layoutcheck::ExecuTorchTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
