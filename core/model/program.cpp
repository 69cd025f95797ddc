#include "layoutcheck/model/program.h"

#include <fmt/format.h>

#include <algorithm>

namespace layoutcheck {
namespace {

std::int64_t add_argument(const Argument& argument, const OperatorCall& call, Program& program) {
  if (const auto* const list = argument.as<Argument::List>()) {
    std::vector<std::int64_t> entries;
    for (const Argument& entry : *list) entries.push_back(add_argument(entry, call, program));
    return program.add(ModelValue{{}, std::move(entries)});
  }
  const auto* const id = argument.as<TensorId>();
  if (id == nullptr) return program.add(ModelValue{argument});
  const CallTensor& tensor = call[*id];
  const std::int64_t value = program.add(ModelTensor{
      .sizes = tensor.sizes,
      .dim_order = tensor.dim_order.empty() ? Dims::iota(tensor.sizes.size()) : tensor.dim_order,
      .dtype = tensor.dtype,
      .storage_offset = tensor.storage_offset,
      .strides = tensor.strides});
  if (std::to_underlying(*id) < count_inputs(call)) program.inputs.push_back(value);
  if (tensor.written) program.outputs.push_back(value);
  return value;
}

}  // namespace

std::optional<std::string> find_flaw(const Program& program) {
  std::optional<std::string> flaw;
  const auto check = [&](std::span<const std::int64_t> indices, std::int64_t least,
                         const char* use) {
    for (const std::int64_t index : indices) {
      if (flaw || (index >= least && index < std::ssize(program.values))) continue;
      flaw = fmt::format("has no value {}, yet {} it", index, use);
    }
  };
  check(program.inputs, 0, "takes or returns");
  check(program.outputs, 0, "takes or returns");
  for (const ModelValue& value : program.values) {
    if (value.entries) check(*value.entries, -1, "lists");
  }
  for (const Instruction& instruction : program.instructions) {
    check(instruction.args, 0, "has an instruction that uses");
    if (instruction.destination < 0 || instruction.destination > std::ssize(program.instructions)) {
      return fmt::format("has no instruction {}, yet jumps to it", instruction.destination);
    }
  }
  return flaw;
}

Program program_of(const OperatorCall& call) {
  Program program{.name = call.name};
  Instruction node{.name = call.name};
  for (const Argument::List* const arguments : {&call.args, &call.out}) {
    for (const Argument& each : *arguments) node.args.push_back(add_argument(each, call, program));
  }
  program.outputs.push_back(node.args.emplace_back(program.add(ModelValue{})));
  program.instructions.push_back(std::move(node));
  return program;
}

}  // namespace layoutcheck
