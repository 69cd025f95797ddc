#include "reference/operators.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/core/InferenceMode.h>

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "reference/boxed.h"
#include "reference/new_memory.h"

namespace layoutcheck::reference {
namespace {

constexpr std::size_t kLargestResults = std::size_t{64} << 20U;

at::Device device_of(CallDevice where) {
  return where.device.is_cpu() ? at::Device(at::kCPU) : at::Device(at::kCUDA, where.device.index);
}

struct Operator {
  c10::OperatorHandle handle;
  std::optional<c10::OperatorHandle> functional;  // The overload that makes its own outputs.
};

bool takes_same_inputs(const c10::FunctionSchema& functional, const c10::FunctionSchema& with_out) {
  const auto& given = with_out.arguments();
  std::size_t matched = 0;
  for (const c10::Argument& argument : functional.arguments()) {
    if (argument.is_out()) return false;
    if (!given[matched].is_out() && given[matched].name() == argument.name() &&
        *given[matched].type() == *argument.type()) {
      ++matched;
    } else if (!argument.default_value() || !argument.default_value()->isNone()) {
      return false;
    }
  }
  return given[matched].is_out();
}

const Operator* find_operator(const std::string& name) {
  static std::unordered_map<std::string, Operator> found;
  if (const auto known = found.find(name); known != found.end()) return &known->second;
  auto& dispatcher = c10::Dispatcher::singleton();
  const std::size_t dot = std::min(name.find('.'), name.size());
  const std::string base = name.substr(0, dot);
  const auto handle = dispatcher.findSchema({base, name.substr(std::min(dot + 1, name.size()))});
  if (!handle) return nullptr;
  Operator result{*handle, {}};
  const auto& arguments = handle->schema().arguments();
  if (!arguments.empty() && arguments.back().is_out()) {
    static const auto kNames = dispatcher.getAllOpNames();
    for (const c10::OperatorName& other : kNames) {
      const auto sibling = other.name == base ? dispatcher.findSchema(other) : std::nullopt;
      if (sibling && takes_same_inputs(sibling->schema(), handle->schema())) {
        result.functional = sibling;
      }
    }
  }
  return &found.emplace(name, std::move(result)).first->second;
}

// The arguments in the order of `schema`. Those that only it has, such as a factory's dtype, are
// null.
torch::jit::Stack stack_for(const c10::FunctionSchema& schema, const c10::FunctionSchema& named,
                            const OperatorCall& call, const std::vector<at::Tensor>& tensors) {
  torch::jit::Stack stack;
  stack.reserve(schema.arguments().size());
  std::size_t next = 0;
  std::size_t next_out = 0;
  for (const c10::Argument& parameter : schema.arguments()) {
    if (parameter.is_out() && call.out.empty()) {
      // With no functional form to ask, it gets an empty tensor like its first input, to resize.
      const bool is_index = parameter.name().contains("indices");
      TORCH_CHECK(!tensors.empty() && parameter.type()->kind() == c10::TypeKind::TensorType,
                  "the call needs its \"out\"");
      stack.emplace_back(at::empty(
          {0}, tensors[0].options().dtype(is_index ? at::kLong : tensors[0].scalar_type())));
    } else if (parameter.is_out()) {
      stack.push_back(value_of(call.out.at(next_out++), parameter.type(), tensors));
    } else if (next < call.args.size() && named.arguments()[next].name() == parameter.name()) {
      stack.push_back(value_of(call.args[next++], parameter.type(), tensors));
    } else {
      stack.emplace_back();
    }
  }
  return stack;
}

void run(const Operator& op, const OperatorCall& call, std::span<std::byte> memory,
         std::span<const Placement> placements, CallDevice where, Outcome& outcome) {
  const at::Device device = device_of(where);
  at::Tensor host;
  at::Tensor staged;
  if (where.is_staged) {
    host = at::from_blob(memory.data(), {std::ssize(memory)}, at::kByte);
    staged = host.to(device, at::kByte, false, true);
  }
  std::vector<at::Tensor> tensors;
  std::vector<at::Tensor> results;
  tensors.reserve(call.tensors.size());
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    const std::span buffer = placements[i].buffer;
    std::byte* const start = where.is_staged ? static_cast<std::byte*>(staged.data_ptr()) +
                                                   (buffer.data() - memory.data())
                                             : buffer.data();
    tensors.push_back(over_memory(start, buffer.size(), aten_type(tensor.dtype), device));
    if (tensor.is_conjugate) tensors.back()._set_conj(true);
    if (tensor.is_negative) tensors.back()._set_neg(true);
    tensors.back().unsafeGetTensorImpl()->set_sizes_and_strides(
        ref(tensor.sizes), ref(placements[i].strides), tensor.storage_offset);
    if (tensor.written) results.push_back(tensors.back());
  }
  const c10::OperatorHandle& handle =
      call.out.empty() ? op.functional.value_or(op.handle) : op.handle;
  torch::jit::Stack stack = stack_for(handle.schema(), op.handle.schema(), call, tensors);
  handle.callBoxed(stack);
  for (const c10::IValue& value : stack) collect(value, results);
  for (const at::Tensor& result : results) outcome.call_results.push_back(result_of(result));
  if (where.is_staged) host.copy_(staged);
}

}  // namespace

c10::IValue value_of(const Argument& argument, c10::TypePtr type,
                     const std::vector<at::Tensor>& tensors) {
  if (argument.is_null()) return {};
  if (type->kind() == c10::TypeKind::OptionalType) type = type->containedType(0);
  if (const auto* const id = argument.as<TensorId>()) return tensors[static_cast<std::size_t>(*id)];
  if (const auto* const number = argument.as<std::int64_t>()) return *number;
  if (const auto* const real = argument.as<double>()) return *real;
  if (const auto* const flag = argument.as<bool>()) return *flag;
  if (const auto* const text = argument.as<std::string>()) {
    const auto dtype =
        type->kind() == c10::TypeKind::StringType ? std::nullopt : from_name<ScalarType>(*text);
    return dtype ? c10::IValue(aten_type(*dtype)) : c10::IValue(*text);
  }
  TORCH_CHECK(type->kind() == c10::TypeKind::ListType, "a list was given for ", type->str());
  c10::impl::GenericList list(type->containedType(0));
  for (const Argument& entry : *argument.as<Argument::List>()) {
    list.push_back(value_of(entry, type->containedType(0), tensors));
  }
  return list;
}

void collect(const c10::IValue& value, std::vector<at::Tensor>& results) {
  if (value.isList()) {
    for (const c10::IValue& entry : value.toListRef()) collect(entry, results);
  } else if (value.isScalar()) {
    results.push_back(at::scalar_tensor(value.toScalar(), value.toScalar().type()));
  } else if (value.isTensor()) {
    const auto is_listed = [&](const at::Tensor& other) { return other.is_same(value.toTensor()); };
    if (!value.toTensor().defined() || std::ranges::none_of(results, is_listed)) {
      results.push_back(value.toTensor());
    }
  }
}

CallResult result_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return {.sizes = {0}};
  if (tensor.is_quantized()) return result_of(tensor.dequantize());
  if (tensor.layout() != at::kStrided) return result_of(tensor.to_dense());
  if (tensor.scalar_type() == at::kComplexHalf) return result_of(tensor.to(at::kComplexFloat));
  const auto dtype = static_cast<ScalarType>(tensor.scalar_type());
  TORCH_CHECK(!tensor.is_nested() && (has_values(dtype) || is_complex(dtype)),
              "the result is not a plain tensor");
  TORCH_CHECK(tensor.numel() * tensor.itemsize() <= kLargestResults,
              "the result is larger than 64 MiB");
  const at::Tensor packed = tensor.resolve_conj().resolve_neg().contiguous().cpu();
  CallResult result{tensor.sizes(), dtype, std::vector<std::byte>(packed.nbytes())};
  if (!result.data.empty() && !packed._is_zerotensor()) {
    std::memcpy(result.data.data(), packed.const_data_ptr(), result.data.size());
  }
  return result;
}

Outcome refusal_of(const std::exception& error) {
  const auto* const atens = dynamic_cast<const c10::Error*>(&error);
  const std::string_view message =
      atens != nullptr ? atens->what_without_backtrace() : error.what();
  return {
      .verdict = Verdict::Reject,
      .message = std::string(message.substr(0, std::min<std::size_t>(message.find('\n'), 200)))};
}

const c10::OperatorHandle* find_handle(const std::string& name) {
  const Operator* const op = find_operator(name);
  return op != nullptr ? &op->handle : nullptr;
}

void prepare_for_calls(CallDevice where) {
  // In LLVM's OpenMP, idle threads would spin, and take the cores of the other workers.
  if (void* const set_blocktime = dlsym(RTLD_DEFAULT, "kmp_set_blocktime")) {
    reinterpret_cast<void (*)(int)>(set_blocktime)(0);
  }
  at::set_num_threads(1);  // OpenMP forgets this in a fork.
  // Few convolutions come twice, and oneDNN searches its whole cache for one to evict.
  setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32", 0);
  // TF32 keeps 10 bits of a float32, and the layout can decide whether a GPU uses it.
  at::globalContext().setAllowTF32CuDNN(false);
  at::globalContext().setAllowTF32CuBLAS(false);
  setenv("NVIDIA_TF32_OVERRIDE", "0", 1);  // It outranks any variable that turns TF32 back on.
  if (!where.is_staged || !where.device.is_cpu()) use_filling_allocator();
}

bool fills_new_memory(CallDevice where) {
  const auto is_filled = [device = device_of(where)](int filler) {
    const FilledMemory filled(filler, device);
    return at::empty({1000}, at::device(device).dtype(at::kByte)).eq(filler).all().item<bool>();
  };
  return is_filled(1) && is_filled(2);
}

void call_operator(const OperatorCall& call, std::span<std::byte> memory,
                   std::span<const Placement> placements, CallDevice where, Outcome& outcome) {
  quieten_aten();
  const Operator* const op = find_operator(call.name);
  outcome.verdict = op == nullptr ? Verdict::Unsupported : Verdict::Accept;
  if (op == nullptr) return;
  const FilledMemory filled(static_cast<int>(call.filler),
                            where.is_staged ? std::optional(device_of(where)) : std::nullopt);
  if (at::get_num_threads() != call.threads) at::set_num_threads(static_cast<int>(call.threads));
  try {
    const c10::InferenceMode no_autograd;
    run(*op, call, memory, placements, where, outcome);
  } catch (const std::exception& error) {
    outcome = refusal_of(error);
  }
}

}  // namespace layoutcheck::reference
