#include "reference/interpreter.h"

#include <ATen/ops/empty_permuted.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include <map>

#include "reference/boxed.h"

namespace layoutcheck::reference {
namespace {

class Interpreter {
 public:
  explicit Interpreter(const Program& program)
      : program_(program), values_(program.values.size()) {}

  Outcome run(std::span<const CallResult> inputs) try {
    auto given = inputs.begin();
    for (const std::int64_t input : program_.inputs) {
      if (program_.tensor_at(input) == nullptr) continue;
      TORCH_CHECK(given != inputs.end(), "an input is missing");
      set_input(at(input).toTensor(), *given++);
    }
    while (position_ < std::ssize(program_.instructions)) {
      if (!step(program_.instructions[position_])) {
        return {.verdict = Verdict::Unsupported, .step = position_};
      }
    }
    std::vector<at::Tensor> results;
    for (const std::int64_t output : program_.outputs) collect(at(output), results);
    Outcome outcome{.verdict = Verdict::Accept};
    std::ranges::transform(results, std::back_inserter(outcome.call_results), result_of);
    return outcome;
  } catch (const std::exception& error) {
    Outcome outcome = refusal_of(error);
    outcome.step = position_;
    return outcome;
  }

 private:
  static void set_input(at::Tensor input, const CallResult& given) {
    at::Tensor source = at::from_blob(const_cast<std::byte*>(given.data.data()), ref(given.sizes),
                                      aten_type(given.dtype));
    // ATen does not copy into a broadcast tensor.
    for (std::int64_t dim = 0; dim < input.dim(); ++dim) {
      if (input.stride(dim) != 0 || input.size(dim) == 0) continue;
      input = input.narrow(dim, 0, 1);
      source = source.narrow(dim, 0, 1);
    }
    input.copy_(source);
  }

  // Tensors that the plan puts in one place share their bytes: that is how a view is saved.
  at::Tensor make(const ModelTensor& tensor) {
    const auto dtype = aten_type(tensor.dtype);
    const auto sizes = ref(tensor.sizes);
    const Dims strides =
        !tensor.strides.empty()
            ? tensor.strides
            : Dims(at::empty_permuted(sizes, ref(tensor.dim_order), at::kMeta).strides());
    if (tensor.is_constant()) {
      TORCH_CHECK(!tensor.bytes.empty() || tensor.sizes.contains(0), "a weight is not in the file");
      return at::from_blob(const_cast<std::uint8_t*>(tensor.bytes.data()), sizes, ref(strides),
                           dtype);
    }
    const auto bytes = static_cast<std::int64_t>(at::detail::computeStorageNbytes(
        sizes, ref(strides), item_size(tensor.dtype), tensor.storage_offset));
    at::Tensor memory = tensor.place ? planned_[{*tensor.place, bytes}] : at::Tensor();
    if (!memory.defined()) memory = at::zeros({bytes}, at::kByte);
    if (tensor.place) planned_[{*tensor.place, bytes}] = memory;
    return memory.view(dtype).as_strided(sizes, ref(strides), tensor.storage_offset);
  }

  // `type` is what an operator takes the value as, which only a list or a dtype needs.
  c10::IValue at(std::int64_t index, c10::TypePtr type = c10::ListType::ofTensors()) {
    if (index < 0) return {};
    if (values_[index]) return values_[index].value();
    if (const ModelTensor* const tensor = program_.tensor_at(index)) {
      return values_[index].emplace(make(*tensor));
    }
    const ModelValue& value = program_.values[index];
    if (!value.entries) return value_of(value.content, type, {});
    if (type->kind() == c10::TypeKind::OptionalType) type = type->containedType(0);
    TORCH_CHECK(type->kind() == c10::TypeKind::ListType, "a list was given for ", type->str());
    c10::impl::GenericList list(type->containedType(0));
    for (const std::int64_t entry : *value.entries) {
      list.push_back(at(entry, type->containedType(0)));
    }
    return list;
  }

  // Returns false if ATen lacks the operator.
  bool call(const Instruction& instruction) {
    const std::vector<std::int64_t>& args = instruction.args;
    const c10::OperatorHandle* const handle = find_handle(instruction.name);
    if (handle == nullptr) {
      // ExecuTorch's own copies between dim orders do what `copy_` does.
      if (!instruction.name.starts_with("dim_order_ops::") || args.size() != 5) return false;
      at(args.back()).toTensor().copy_(at(args[0]).toTensor());
      return true;
    }
    torch::jit::Stack stack;
    for (const c10::Argument& parameter : handle->schema().arguments()) {
      stack.push_back(at(args.at(stack.size()), parameter.type()));
    }
    const bool keeps_result = args.size() > stack.size() && !handle->schema().returns().empty();
    handle->callBoxed(stack);
    if (!keeps_result) return true;
    c10::impl::GenericList results(c10::AnyType::get());
    for (const c10::IValue& result : stack) results.push_back(result);
    values_[args.back()] = stack.size() == 1 ? stack[0] : results;
    return true;
  }

  bool step(const Instruction& instruction) {
    const std::vector<std::int64_t>& args = instruction.args;
    switch (instruction.kind) {
      case InstructionKind::Delegate: return false;
      case InstructionKind::Kernel:
        if (!call(instruction)) return false;
        break;
      case InstructionKind::Move: values_[args.at(1)] = at(args.at(0)); break;
      case InstructionKind::Free: break;
      case InstructionKind::Jump:
        if (const c10::IValue holds = at(args.at(0));
            !(holds.isTensor() ? holds.toTensor().all().item<bool>() : holds.toBool())) {
          position_ = instruction.destination - 1;
        }
    }
    ++position_;
    return true;
  }

  const Program& program_;
  std::vector<std::optional<c10::IValue>> values_;  // Set once made or computed.
  std::map<std::pair<MemoryPlace, std::int64_t>, at::Tensor> planned_;  // By place and length.
  std::int64_t position_ = 0;
};

}  // namespace

Outcome run_program(const Program& program, std::span<const CallResult> inputs) {
  quieten_aten();
  const c10::InferenceMode no_autograd;
  return Interpreter(program).run(inputs);
}

}  // namespace layoutcheck::reference
