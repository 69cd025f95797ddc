#include "fuzz/adapters/executorch/methods.h"

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/backend/interface.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>

#include "fuzz/adapters/abort_trap.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

namespace extension = executorch::extension;
namespace runtime = executorch::runtime;
using runtime::Error;

class MethodRun {
 public:
  explicit MethodRun(const MethodRequest& request)
      : request_(request),
        module_(request.program, request.data, extension::Module::LoadMode::Mmap) {}

  void run() {
    errno = 0;
    try {
      if (const auto aborted = run_trapped([&] { load_and_step(); })) {
        end(RunState::Crashed, "aborts: " + *aborted);
      }
    } catch (const std::bad_alloc&) {
      errno = ENOMEM;
      end(RunState::Crashed, "");
    }
    std::cout << dump(progress_) << '\n' << std::flush;
  }

 private:
  void end(RunState state, const std::string& message, std::string_view remedy = "") {
    // A failed allocation shows as many different errors.
    const bool lacks_memory = state != RunState::Finished && errno == ENOMEM;
    progress_.state = lacks_memory ? RunState::Lacking : state;
    progress_.message = lacks_memory ? fmt::format("it needs more than the {} MiB of --run-memory",
                                                   request_.memory_bytes >> 20)
                                     : message;
    progress_.remedy = lacks_memory ? "raise --run-memory" : remedy;
  }

  bool passes(Error error) {
    if (error == Error::Ok) return true;
    // XNNPACK has no error code of its own for weights that it cannot find.
    if (!progress_.step && request_.data.empty() &&
        std::string_view(last_log_message()).contains("constant data")) {
      end(RunState::Lacking, std::string(kLacksWeights) + last_log_message(), kPassData);
      return false;
    }
    end(error == Error::OperatorMissing ? RunState::Lacking : RunState::Refused,
        fmt::format("error {:#x}: {}", static_cast<unsigned>(error), last_log_message()),
        error == Error::OperatorMissing ? kLoadKernels : "");
    return false;
  }

  bool has_backends(const runtime::MethodMeta& meta) {
    for (std::size_t i = 0; i < meta.num_backends(); ++i) {
      const char* const name = meta.get_backend_name(i).get();
      const auto* const backend = runtime::get_backend_class(name);
      if (backend != nullptr && backend->is_available()) continue;
      end(RunState::Lacking, fmt::format("this runtime lacks the backend {}", name),
          "load the backend's library with --target 'layoutcheck-executorch LIBRARY'");
      return false;
    }
    return true;
  }

  // The values do not matter, as no result is compared. They only have to be valid.
  runtime::EValue make_input(const runtime::TensorInfo& info, bool is_resized) {
    CallTensor values{.sizes = is_resized ? request_.sizes : Dims(info.sizes()),
                      .dtype = static_cast<ScalarType>(info.scalar_type()),
                      .min = 0,
                      .max = 1};
    if (!is_floating(number_type(values.dtype)) && values.dtype != ScalarType::Bool) {
      values.min = values.max = static_cast<double>(request_.integer);
    }
    std::vector<std::byte>& bytes = buffers_.emplace_back();
    if (has_values(values.dtype) || is_complex(values.dtype)) pack_elements(values, bytes);
    bytes.resize(std::max({bytes.size(), info.nbytes(), std::size_t{1}}));
    std::vector<executorch::aten::SizesType> sizes(values.sizes.begin(), values.sizes.end());
    return *inputs_.emplace_back(extension::make_tensor_ptr(
        std::move(sizes), bytes.data(), {info.dim_order().begin(), info.dim_order().end()}, {},
        info.scalar_type()));
  }

// `Module` has no other way to step through a method, and `Method` none to give a traced number.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  bool set_inputs_and_outputs(runtime::Method& method, const runtime::MethodMeta& meta) {
    for (std::size_t i = 0; i < meta.num_inputs(); ++i) {
      const runtime::EValue input =
          meta.input_tag(i).get() == runtime::Tag::Tensor
              ? make_input(meta.input_tensor_meta(i).get(), request_.resized_input == i)
              : method.get_input(i);
      if (!passes(method.set_input(input, i))) return false;
    }
    for (std::size_t i = 0; i < meta.num_outputs(); ++i) {
      if (meta.output_tag(i).get() != runtime::Tag::Tensor) continue;
      const runtime::TensorInfo info = meta.output_tensor_meta(i).get();
      if (info.is_memory_planned() || info.nbytes() == 0) continue;
      if (!passes(method.set_output_data_ptr(buffers_.emplace_back(info.nbytes()).data(),
                                             info.nbytes(), i))) {
        return false;
      }
    }
    return true;
  }

  void load_and_step() {
    const auto meta = module_.method_meta(request_.method);
    if (!passes(meta.error()) || !has_backends(*meta)) return;
    const auto method = module_.method(request_.method);
    if (!passes(method.error()) || !set_inputs_and_outputs(**method, *meta)) return;
    Error error = Error::Ok;
    for (std::int64_t step = 0; error == Error::Ok; ++step) {
      progress_ = {RunState::Running, step};
      std::cout << dump(progress_) << '\n' << std::flush;
      forget_log_message();
      error = (*method)->step();
    }
    if (error == Error::EndOfMethod || passes(error)) end(RunState::Finished, "");
  }
#pragma GCC diagnostic pop

  const MethodRequest& request_;
  extension::Module module_;
  std::vector<std::vector<std::byte>> buffers_;
  std::vector<extension::TensorPtr> inputs_;
  MethodProgress progress_;
};

}  // namespace

void run_method(const MethodRequest& request) {
  // The weights are mapped from their files, and do not count.
  const auto bytes = static_cast<rlim_t>(request.memory_bytes);
  const rlimit memory{bytes, bytes};
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_DATA, &memory);
  setrlimit(RLIMIT_CORE, &no_core);
  MethodRun run(request);
  run.run();
  _exit(0);  // After an abort, the method is in no state to be destroyed.
}

}  // namespace layoutcheck
