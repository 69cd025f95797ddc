#include "reference/interpreter.h"

#include <ATen/ScalarOps.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>

#include <set>

#include "reference/boxed.h"

namespace layoutcheck::reference {
namespace {

// The first byte of each element, from the start of the storage.
std::vector<std::int64_t> places_of(const at::Tensor& tensor) {
  const auto bytes = static_cast<std::int64_t>(tensor.storage().nbytes());
  const at::Tensor places =
      at::arange(0, bytes, tensor.element_size(), at::kLong)
          .as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset())
          .contiguous();
  const auto* const first = places.const_data_ptr<std::int64_t>();
  return {first, first + places.numel()};
}

void refuse_unordered_write(const at::Tensor& written, const std::vector<at::Tensor>& others,
                            bool is_pointwise) {
  const std::vector<std::int64_t> places = places_of(written);
  const std::set<std::int64_t> taken(places.begin(), places.end());
  TORCH_CHECK(taken.size() == places.size(), "it writes a tensor whose elements overlap");
  for (const at::Tensor& other : others) {
    if (!other.is_alias_of(written)) continue;
    const std::vector<std::int64_t> read = places_of(other);
    const bool is_in_step = is_pointwise && other.sizes() == written.sizes() && read == places;
    const auto is_written = [&](std::int64_t place) {
      const auto next = taken.upper_bound(place - written.element_size());
      return next != taken.end() && *next < place + other.element_size();
    };
    TORCH_CHECK(is_in_step || std::ranges::none_of(read, is_written),
                "it writes elements that it also reads through another operand");
  }
}

at::Tensor run_node(const ProgramNode& node, const std::vector<at::Tensor>& values) {
  const c10::OperatorHandle* const handle = find_handle(node.name);
  TORCH_CHECK(handle != nullptr, "ATen has no such operator");
  torch::jit::Stack stack;
  for (const c10::Argument& parameter : handle->schema().arguments()) {
    stack.push_back(value_of(node.args.at(stack.size()), parameter.type(), values));
    if (parameter.type()->kind() == c10::TypeKind::TensorType && stack.back().isScalar()) {
      stack.back() = at::native::wrapped_scalar_tensor(stack.back().toScalar());
    }
  }
  if (handle->schema().is_mutable()) {
    std::vector<at::Tensor> others;
    for (const c10::IValue& argument : std::span(stack).subspan(1)) collect(argument, others);
    refuse_unordered_write(stack[0].toTensor(), others, handle->hasTag(at::Tag::pointwise));
  }
  handle->callBoxed(stack);
  const std::vector<c10::IValue> results =
      stack.size() == 1 && stack[0].isList() ? stack[0].toListRef().vec() : stack;
  TORCH_CHECK(node.result < std::ssize(results) && results[node.result].isTensor() &&
                  results[node.result].toTensor().defined(),
              "its result ", node.result, " is no tensor");
  TORCH_CHECK(results[node.result].toTensor().numel() <= ProgramCase::kMostElements,
              "its result passes the limit of 65,536 elements");
  return results[node.result].toTensor();
}

}  // namespace

std::vector<Dims> run_program(std::span<const ProgramNode> nodes, std::span<CallResult> memories,
                              std::span<const InputView> inputs, Outcome& outcome) {
  quieten_aten();
  const c10::InferenceMode no_autograd;
  std::vector<at::Tensor> values;
  std::vector<Dims> strides;
  const auto add = [&](at::Tensor value) {
    strides.emplace_back(value.layout() == at::kStrided ? value.strides() : c10::IntArrayRef());
    outcome.call_results.push_back(result_of(value));
    values.push_back(std::move(value));
  };
  try {
    std::vector<at::Tensor> flat;
    for (CallResult& memory : memories) {
      flat.push_back(at::from_blob(memory.data.data(), ref(memory.sizes), aten_type(memory.dtype)));
    }
    for (const InputView& input : inputs) {
      add(flat[input.memory].as_strided(ref(input.sizes), ref(input.strides), input.offset));
    }
    for (const ProgramNode& node : nodes) add(run_node(node, values));
    outcome.verdict = Verdict::Accept;
  } catch (const std::exception& error) {
    outcome = refusal_of(error);
    outcome.step = std::max<std::int64_t>(std::ssize(values) - std::ssize(inputs), 0);
  }
  return strides;
}

}  // namespace layoutcheck::reference
