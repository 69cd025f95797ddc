#include "fuzz/models/method_facts.h"

#include <algorithm>
#include <set>

namespace layoutcheck {
namespace {

// Buffers are listed before the inputs, whether or not they have data.
std::int64_t last_input_of(const Program& method) {
  return method.inputs.empty() ? -1 : std::ranges::max(method.inputs);
}

}  // namespace

bool is_row_major(const ModelTensor* tensor) { return std::ranges::is_sorted(tensor->dim_order); }

bool is_dynamic(const ModelTensor* tensor) {
  return tensor != nullptr && tensor->dynamism != Dynamism::Static;
}

std::vector<const ModelTensor*> tensors_of(const Program& method, const Instruction& instruction) {
  std::vector<const ModelTensor*> tensors;
  std::set<const ModelTensor*> seen;
  for (const std::int64_t arg : instruction.args) {
    for (const ModelTensor* const tensor : method.tensors_in(arg)) {
      // An output is listed again as what the kernel returns.
      if (seen.insert(tensor).second) tensors.push_back(tensor);
    }
  }
  return tensors;
}

std::vector<const ModelTensor*> tensors_among(const Program& method, const Dims& values) {
  std::vector<const ModelTensor*> tensors;
  for (const std::int64_t value : values) {
    if (const ModelTensor* const tensor = method.tensor_at(value)) tensors.push_back(tensor);
  }
  return tensors;
}

bool takes_other_orders(const Program& method) {
  const std::int64_t last_input = last_input_of(method);
  return std::ranges::any_of(method.tensors, [&](const ModelTensor& tensor) {
    return !is_row_major(&tensor) && (tensor.index <= last_input || tensor.has_data());
  });
}

std::vector<ModelTensor> mutable_buffers(const Program& method) {
  std::vector<ModelTensor> buffers;
  const std::int64_t last_input = last_input_of(method);
  for (const ModelTensor& tensor : method.tensors) {
    if (tensor.place && tensor.index < last_input && !method.inputs.contains(tensor.index)) {
      buffers.push_back(tensor);
    }
  }
  return buffers;
}

const ModelTensor* find_unplanned_buffer(const Program& method) {
  std::set<std::int64_t> supplied(method.inputs.begin(), method.inputs.end());
  supplied.insert(method.outputs.begin(), method.outputs.end());
  for (const Instruction& instruction : method.instructions) {
    if (instruction.kind == InstructionKind::Move || instruction.name.contains("::et_view")) {
      if (!instruction.args.empty()) supplied.insert(instruction.args.back());
    }
  }
  const auto found = std::ranges::find_if(method.tensors, [&](const ModelTensor& tensor) {
    return !tensor.place && !tensor.has_data() && !tensor.sizes.contains(0) &&
           !supplied.contains(tensor.index);
  });
  return found == method.tensors.end() ? nullptr : &*found;
}

bool fixes_dynamic_sizes(const Program& method, const Instruction& instruction) {
  if (instruction.kind != InstructionKind::Kernel || instruction.args.size() < 2) return false;
  // A kernel whose outputs are a list returns nothing.
  auto results = method.tensors_in(instruction.args.back());
  if (results.empty()) results = method.tensors_in(instruction.args[instruction.args.size() - 2]);
  return !results.empty() && std::ranges::none_of(results, is_dynamic) &&
         std::ranges::any_of(tensors_of(method, instruction), is_dynamic);
}

}  // namespace layoutcheck
