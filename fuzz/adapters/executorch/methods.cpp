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
#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

namespace extension = executorch::extension;
namespace runtime = executorch::runtime;
using runtime::Error;

// Copies the elements of a tensor like `like` from one dim order to another.
void reorder(const CallResult& like, void* to, const Dims& to_order, const void* from,
             const Dims& from_order) {
  if (like.data.empty()) return;
  strided_copy(like.sizes, item_size(like.dtype), to,
               strides_for(like.sizes, to_order, Profile::PyTorch), from,
               strides_for(like.sizes, from_order, Profile::PyTorch));
}

class MethodRun {
 public:
  explicit MethodRun(const MethodRequest& request)
      : request_(request),
        module_(request.program, request.data, extension::Module::LoadMode::Mmap) {}

  void run() {
    errno = 0;
    try {
      if (const auto aborted = run_trapped([&] { load_and_step(); })) {
        end(RunState::Crashed, "an abort: " + *aborted);
      }
    } catch (const std::bad_alloc&) {
      errno = ENOMEM;
      end(RunState::Crashed, "");
    } catch (const std::system_error& error) {
      end(RunState::Lacking, error.what(), "make room in the temporary folder, or set TMPDIR");
    }
    report();
  }

 private:
  void report() {
    std::cout << dump(progress_) << '\n' << std::flush;
    progress_.calls.clear();
  }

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
    progress_.error = static_cast<std::int64_t>(error);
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

  // No result is compared for these values, so they only have to be valid.
  CallResult made_up(const runtime::TensorInfo& info, std::size_t input) const {
    const Dims bounds(info.sizes());
    CallTensor values{
        .sizes = input < request_.sizes.size() ? request_.sizes[input].value_or(bounds) : bounds,
        .dtype = static_cast<ScalarType>(info.scalar_type()),
        .min = 0,
        .max = 1};
    if (!is_floating(number_type(values.dtype)) && values.dtype != ScalarType::Bool) {
      values.min = values.max = static_cast<double>(request_.integer);
    }
    CallResult made{values.sizes, values.dtype};
    if (has_values(values.dtype) || is_complex(values.dtype)) pack_elements(values, made.data);
    made.data.resize(rough_numel(made.sizes) * item_size(made.dtype));
    return made;
  }

  // In the dim order that the method declares, as an app must pass it.
  runtime::EValue tensor_input(const runtime::TensorInfo& info, const CallResult& given) {
    std::vector<std::byte>& bytes =
        buffers_.emplace_back(std::max({given.data.size(), info.nbytes(), std::size_t{1}}));
    const Dims order = given.sizes.size() == info.dim_order().size()
                           ? Dims(info.dim_order())
                           : Dims::iota(given.sizes.size());
    reorder(given, bytes.data(), order, given.data.data(), Dims::iota(order.size()));
    std::vector<executorch::aten::SizesType> sizes(given.sizes.begin(), given.sizes.end());
    return *inputs_.emplace_back(
        extension::make_tensor_ptr(std::move(sizes), bytes.data(), {order.begin(), order.end()}, {},
                                   static_cast<executorch::aten::ScalarType>(given.dtype)));
  }

  TensorFile save(const ModelTensor& tensor, const void* data) {
    CallResult packed{tensor.sizes, tensor.dtype};
    packed.data.resize(rough_numel(tensor.sizes) * item_size(tensor.dtype));
    reorder(packed, packed.data.data(), Dims::iota(tensor.sizes.size()), data, tensor.dim_order);
    return write_tensor(request_.folder, fmt::format("result-runtime-{}", saved_++), packed);
  }

  MethodOutputs save_results(const runtime::Method& method) {
    MethodOutputs saved;
    const auto save_number = [&](ScalarType dtype, auto number) {
      saved.outputs.push_back(save({.dtype = dtype}, &number));
    };
    for (std::size_t i = 0; i < method.outputs_size(); ++i) {
      const runtime::EValue& output = method.get_output(i);
      if (output.isInt()) save_number(ScalarType::Long, output.toInt());
      if (output.isDouble()) save_number(ScalarType::Double, output.toDouble());
      if (output.isBool()) save_number(ScalarType::Bool, output.toBool());
      if (!output.isTensor()) continue;
      const executorch::aten::Tensor& tensor = output.toTensor();
      saved.outputs.push_back(save({.sizes = Dims(tensor.sizes()),
                                    .dim_order = Dims(tensor.dim_order()),
                                    .dtype = static_cast<ScalarType>(tensor.scalar_type())},
                                   tensor.const_data_ptr()));
    }
    for (const ModelTensor& buffer : request_.buffers) {
      // The loader has checked each place against the plan. It counts arenas from 1.
      const MemoryPlace place = buffer.place.value_or(MemoryPlace());
      saved.buffers.push_back(save(buffer, arenas_.at(place.arena - 1).data() + place.offset));
    }
    return saved;
  }

  // Zeroed, as `Module` has it. The memory is ours so that mutable buffers can be read.
  runtime::HierarchicalAllocator& plan_memory(const runtime::MethodMeta& meta) {
    for (std::size_t i = 0; i < meta.num_memory_planned_buffers(); ++i) {
      auto& arena = arenas_.emplace_back(meta.memory_planned_buffer_size(i).get());
      spans_.emplace_back(arena.data(), arena.size());
    }
    return planned_.emplace(runtime::Span(spans_.data(), spans_.size()));
  }

// `Module` has no other way to step through a method, and `Method` none to give a traced number.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  runtime::EValue input_for(runtime::Method& method, const runtime::MethodMeta& meta,
                            const MethodInputs& call, std::size_t i) {
    const TensorFile file = i < call.size() ? call[i].value_or(TensorFile()) : TensorFile();
    const bool is_given = !file.file.empty();
    const CallResult given = is_given ? read_tensor(request_.folder, file) : CallResult();
    if (meta.input_tag(i).get() == runtime::Tag::Tensor) {
      const runtime::TensorInfo info = meta.input_tensor_meta(i).get();
      return tensor_input(info, is_given ? given : made_up(info, i));
    }
    if (given.data.empty()) return method.get_input(i);
    if (given.dtype == ScalarType::Long) return load<std::int64_t>(given.data.data(), 0);
    const double number = numbers_in(given.data, given.dtype).front();
    return given.dtype == ScalarType::Bool ? runtime::EValue(number != 0) : number;
  }

  bool set_inputs_and_outputs(runtime::Method& method, const runtime::MethodMeta& meta,
                              const MethodInputs& call) {
    for (std::size_t i = 0; i < meta.num_inputs(); ++i) {
      if (!passes(method.set_input(input_for(method, meta, call, i), i))) return false;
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
    if (!passes(module_.load_method(request_.method, &plan_memory(*meta)))) return;
    runtime::Method& method = **module_.method(request_.method);
    for (const MethodInputs& call :
         request_.folder.empty() ? std::vector<MethodInputs>(1) : request_.calls) {
      progress_ = {RunState::Running};
      if (!set_inputs_and_outputs(method, *meta, call)) return;
      Error error = Error::Ok;
      for (std::int64_t step = 0; error == Error::Ok; ++step) {
        progress_.step = step;
        report();
        forget_log_message();
        error = method.step();
      }
      if (!passes(error == Error::EndOfMethod ? method.reset_execution() : error)) return;
      if (request_.folder.empty()) continue;
      progress_.calls = {save_results(method)};
      report();
    }
    end(RunState::Finished, "");
  }
#pragma GCC diagnostic pop

  const MethodRequest& request_;
  std::vector<std::vector<std::uint8_t>> arenas_;
  std::vector<runtime::Span<std::uint8_t>> spans_;
  std::optional<runtime::HierarchicalAllocator> planned_;
  extension::Module module_;
  std::size_t saved_ = 0;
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
