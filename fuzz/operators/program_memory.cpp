#include "fuzz/operators/program_memory.h"

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "reference/interpreter.h"

namespace layoutcheck {

std::int64_t memory_length(std::span<const ProgramInput> inputs, std::size_t owner) {
  std::int64_t length = 0;
  for (std::size_t i = owner; i < inputs.size(); ++i) {
    if (owner_of(inputs, i) != owner) continue;
    const CallTensor& tensor = inputs[i].tensor;
    length = std::max(length, rough_span(tensor.sizes, strides_of(tensor), tensor.storage_offset));
  }
  return length;
}

CallResult memory_of(std::span<const ProgramInput> inputs, std::size_t owner) {
  CallResult memory{{memory_length(inputs, owner)}, inputs[owner].tensor.dtype};
  const std::int64_t width = item_size(memory.dtype);
  pack_elements({.sizes = memory.sizes, .dtype = memory.dtype, .min = kGapValue, .max = kGapValue},
                memory.data);
  std::vector<std::byte> packed;
  for (std::size_t i = owner; i < inputs.size(); ++i) {
    const CallTensor& tensor = inputs[i].tensor;
    if (owner_of(inputs, i) != owner || tensor.sizes.contains(0)) continue;
    pack_elements(tensor, packed);
    strided_copy(tensor.sizes, width, &memory.data[tensor.storage_offset * width],
                 strides_of(tensor), packed.data(), strides_of({.sizes = tensor.sizes}));
  }
  return memory;
}

std::vector<Dims> run_on_aten(const ProgramCase& program, std::size_t call, Outcome& outcome) {
  const std::vector<ProgramInput>& inputs = program.inputs_of(call);
  std::vector<CallResult> memories;
  std::vector<reference::InputView> views;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const CallTensor& tensor = inputs[i].tensor;
    memories.push_back(memory_of(inputs, i));
    views.push_back({owner_of(inputs, i), tensor.sizes, strides_of(tensor), tensor.storage_offset});
  }
  return reference::run_program(program.nodes, memories, views, outcome);
}

}  // namespace layoutcheck
