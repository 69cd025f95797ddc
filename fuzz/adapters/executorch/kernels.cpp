#include "fuzz/adapters/executorch/kernels.h"

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/memory_allocator.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory_resource>
#include <unordered_map>

#include "fuzz/adapters/abort_trap.h"
#include "fuzz/operators/strides.h"

namespace layoutcheck {
namespace {

namespace aten = executorch::aten;
namespace runtime = executorch::runtime;
using runtime::EValue;

constexpr std::size_t kTemporaryBytes = std::size_t{64} << 20U;

// The values of one call. Like the runtime's, they live in an arena and are never destroyed.
class Stack {
 public:
  Stack(const OperatorCall& call, CallMemory& memory) {
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const CallTensor& tensor = call.tensors[i];
      const Dims order =
          tensor.dim_order.empty() ? Dims::iota(tensor.sizes.size()) : tensor.dim_order;
      tensors_.push_back(
          make<aten::TensorImpl>(static_cast<aten::ScalarType>(tensor.dtype),
                                 std::ssize(tensor.sizes), copy_of<aten::SizesType>(tensor.sizes),
                                 memory.first_element(i), copy_of<aten::DimOrderType>(order),
                                 copy_of<aten::StridesType>(memory.placements()[i].strides),
                                 aten::TensorShapeDynamism::DYNAMIC_BOUND));
    }
    for (const Argument::List* const list : {&call.args, &call.out}) {
      for (const Argument& argument : *list) values_.push_back(value_of(argument, call));
    }
    // Generated kernels take one more slot, for what they return. The runtime's own do not.
    if (call.name.starts_with("executorch_prim::")) return;
    const auto returned = returned_tensor(call);
    values_.push_back(returned ? value_of({*returned}, call) : make<EValue>());
  }

  runtime::Span<EValue*> values() { return {values_.data(), values_.size()}; }
  const aten::TensorImpl& tensor(std::size_t i) const { return *tensors_[i]; }
  const EValue& returned() const { return *values_.back(); }

 private:
  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    return arena_.new_object<T>(std::forward<Arguments>(arguments)...);
  }

  template <class T>
  T* copy_of(const auto& values) {
    T* const copy = arena_.allocate_object<T>(std::ranges::size(values) + 1);
    std::ranges::transform(values, copy, [](const auto& value) { return static_cast<T>(value); });
    return copy;
  }

  template <class T>
  EValue* boxed_list(const std::pmr::vector<EValue*>& entries) {
    T* const unboxed = arena_.allocate_object<T>(entries.size() + 1);
    std::memset(static_cast<void*>(unboxed), 0, sizeof(T) * entries.size());
    return make<EValue>(make<runtime::BoxedEvalueList<T>>(copy_of<EValue*>(entries), unboxed,
                                                          static_cast<int>(entries.size())));
  }

  template <class T>
  EValue* plain_list(const Argument::List& list) {
    const auto values = list | std::views::transform(
                                   [](const Argument& entry) { return std::get<T>(entry.value); });
    return make<EValue>(make<aten::ArrayRef<T>>(copy_of<T>(values), list.size()));
  }

  EValue* list_of(const Argument::List& list, const OperatorCall& call) {
    const auto all_are = [&]<class T>(T) { return std::ranges::all_of(list, &Argument::is<T>); };
    if (!list.empty() && all_are(0.0)) return plain_list<double>(list);
    if (!list.empty() && all_are(true)) return plain_list<bool>(list);
    std::pmr::vector<EValue*> entries(arena_);
    for (const Argument& entry : list) entries.push_back(value_of(entry, call));
    if (all_are(std::int64_t{})) return boxed_list<std::int64_t>(entries);
    const bool is_required =
        all_are(TensorId{}) && !call[std::get<TensorId>(list[0].value)].optional;
    return is_required ? boxed_list<aten::Tensor>(entries)
                       : boxed_list<std::optional<aten::Tensor>>(entries);
  }

  EValue* value_of(const Argument& argument, const OperatorCall& call) {
    return std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::same_as<Value, std::monostate>) {
            return make<EValue>();
          } else if constexpr (std::same_as<Value, TensorId>) {
            return make<EValue>(aten::Tensor(tensors_[static_cast<std::size_t>(value)]));
          } else if constexpr (std::same_as<Value, Argument::List>) {
            return list_of(value, call);
          } else if constexpr (std::same_as<Value, std::string>) {
            if (const auto dtype = from_name<ScalarType>(value)) {
              return make<EValue>(std::int64_t{std::to_underlying(*dtype)});
            }
            return make<EValue>(make<aten::ArrayRef<char>>(value.data(), value.size()));
          } else {
            return make<EValue>(value);
          }
        },
        argument.value);
  }

  std::array<std::byte, 8192> first_bytes_;
  std::pmr::monotonic_buffer_resource resource_{first_bytes_.data(), first_bytes_.size()};
  std::pmr::polymorphic_allocator<> arena_{&resource_};
  std::pmr::vector<aten::TensorImpl*> tensors_{arena_};
  std::pmr::vector<EValue*> values_{arena_};
};

// The kernel that the runtime would pick. One may be registered for certain dtypes and orders only.
// As in `Method::resolve_operator`, the key has the returned tensor again, and no list's tensors.
runtime::OpFunction find_kernel(const OperatorCall& call, Stack& stack) {
  // Null for a name whose kernel depends on the tensors.
  static const auto kByName = [] {
    std::unordered_map<std::string_view, runtime::OpFunction> plain;
    for (const runtime::Kernel& kernel : runtime::get_registered_kernels()) {
      const auto [entry, is_new] = plain.try_emplace(kernel.name_, kernel.op_);
      if (!is_new || !kernel.kernel_key_.is_fallback()) entry->second = nullptr;
    }
    return plain;
  }();
  const auto found = kByName.find(call.name);
  if (found == kByName.end()) return nullptr;
  if (found->second != nullptr) return found->second;
  std::vector<runtime::TensorMeta> tensors;
  for (const EValue* const value : stack.values()) {
    if (!value->isTensor()) continue;
    const auto order = value->toTensor().dim_order();
    tensors.emplace_back(
        value->toTensor().scalar_type(),
        runtime::Span(const_cast<aten::DimOrderType*>(order.data()), order.size()));
  }
  const auto kernel =
      runtime::get_op_function_from_registry(call.name.c_str(), {tensors.data(), tensors.size()});
  return kernel.ok() ? kernel.get() : nullptr;
}

CallResult result_of(const aten::TensorImpl& tensor) {
  return read_result(tensor.data(), tensor.sizes(), tensor.strides(),
                     static_cast<ScalarType>(tensor.scalar_type()));
}

template <class T>
CallResult number_result(T value, ScalarType dtype) {
  return read_result(&value, {}, {}, dtype);
}

}  // namespace

Outcome Kernels::describe() {
  Outcome outcome{.verdict = Verdict::Accept,
                  .target_version = "ExecuTorch " LAYOUTCHECK_EXECUTORCH_VERSION
                                    " (" LAYOUTCHECK_KERNEL_LIBRARY " kernels)"};
  for (const runtime::Kernel& kernel : runtime::get_registered_kernels()) {
    outcome.operator_list.emplace_back(kernel.name_);
  }
  return outcome;
}

void Kernels::call(const OperatorCall& call, Outcome& outcome) {
  outcome.verdict = Verdict::Unsupported;
  if (std::ranges::any_of(call.tensors, [](const CallTensor& tensor) {
        return !tensor.strides.empty() || tensor.storage_offset != 0 || tensor.is_conjugate ||
               tensor.is_negative;
      })) {
    outcome.message = "an ExecuTorch tensor has a dim order, and no strides, offset or lazy bits";
    return;
  }
  if (!memory_.prepare(call, outcome)) return;
  Stack stack(call, memory_);
  const runtime::OpFunction kernel = find_kernel(call, stack);
  if (kernel == nullptr) {
    outcome.message = "ExecuTorch has no kernel for it";
    return;
  }
  // Its pages are not touched until a kernel uses them.
  static auto* const temporary_bytes = static_cast<std::uint8_t*>(std::malloc(kTemporaryBytes));
  runtime::MemoryAllocator temporary(kTemporaryBytes, temporary_bytes);
  runtime::KernelRuntimeContext context(nullptr, &temporary);
  const bool aborted = run_trapped([&] { kernel(context, stack.values()); }).has_value();
  // A kernel may have set up a cache before it aborted, so what it allocated stays.
  keep_abandoned_memory();
  if (aborted || context.failure_state() != runtime::Error::Ok) {
    outcome.verdict = Verdict::Reject;
    if (aborted) outcome.aborted = true;
    std::string why = last_log_message();
    if (why.empty()) why = "no reason was logged, as in a build without EXECUTORCH_ENABLE_LOGGING";
    outcome.message = aborted ? "aborts: " + why
                              : fmt::format("error {:#x}: {}",
                                            static_cast<unsigned>(context.failure_state()), why);
    return;
  }
  outcome.verdict = Verdict::Accept;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (call.tensors[i].written) outcome.call_results.push_back(result_of(stack.tensor(i)));
  }
  if (const EValue& returned = stack.returned(); outcome.call_results.empty()) {
    if (returned.isInt()) {
      outcome.call_results.push_back(number_result(returned.toInt(), ScalarType::Long));
    }
    if (returned.isDouble()) {
      outcome.call_results.push_back(number_result(returned.toDouble(), ScalarType::Double));
    }
    if (returned.isBool()) {
      outcome.call_results.push_back(number_result(returned.toBool(), ScalarType::Bool));
    }
  }
  memory_.check(outcome);
}

}  // namespace layoutcheck
