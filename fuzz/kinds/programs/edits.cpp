#include "fuzz/kinds/programs/edits.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "fuzz/kinds/calls/tensor_shrinker.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/operators/layouts.h"

namespace layoutcheck {
namespace {

void edit_inputs(ProgramCase& program, const auto& edit) {
  for (std::size_t i = 0; i < program.inputs.size(); ++i) edit_input(program, i, edit);
}

// The nodes after the last output could only write.
void keep_only(ProgramCase& program, std::int64_t value) {
  program.outputs = {value};
  program.nodes.resize(value + 1 - program.inputs.size());
}

void pass_over(ProgramCase& program, std::size_t node, std::int64_t operand) {
  replace_uses(program, static_cast<std::int64_t>(program.inputs.size() + node), operand);
  erase_node(program, node);
}

// Row-major, and the layouts that a node may have given its result.
std::vector<CallTensor> stand_ins_for(const CallResult& value, std::int64_t seed) {
  const std::size_t rank = value.sizes.size();
  std::vector<CallTensor> tensors(rank >= 2 ? 2 : 1,
                                  {.sizes = value.sizes, .dtype = value.dtype, .seed = seed});
  if (rank >= 2) {
    tensors[1].dim_order =
        rank == 4 ? channels_last_order(4) : Dims(std::views::reverse(Dims::iota(rank)));
  }
  return tensors;
}

std::vector<ProgramNode> plain_nodes_for(const ProgramNode& node, const ProgramTrace& trace,
                                         std::int64_t value) {
  const std::vector<std::int64_t> operands = operands_of(node);
  const Argument first = operand(operands.at(0));
  const auto integer = [](std::int64_t number) { return Argument{number}; };
  if (writes(operator_of(node))) {
    return {{"aten::fill_.Scalar", {first, integer(3)}}, {"aten::neg_", {first}}};
  }
  std::vector<ProgramNode> nodes;
  if (operator_of(node).schema.returns_view) {
    for (const std::int64_t dim : Dims::iota(trace[operands[0]].sizes.size())) {
      nodes.push_back({"aten::slice.Tensor", {first, integer(dim), integer(1)}});
      if (trace[value].sizes.size() < trace[operands[0]].sizes.size()) {
        nodes.push_back({"aten::select.int", {first, integer(dim), integer(0)}});
      }
    }
    return nodes;
  }
  for (const std::int64_t each : operands) {
    nodes.push_back({"aten::clone", {operand(each)}});
    nodes.push_back({"aten::neg", {operand(each)}});
    if (each != operands[0]) nodes.push_back({"aten::add.Tensor", {first, operand(each)}});
  }
  return nodes;
}

// Most layout bugs that need no operator of their own show when a row-major tensor is added.
void add_to_row_major(ProgramCase& program, std::size_t input) {
  // With equal sizes, a backend that mixes up the dims gives a wrong result and not an error.
  CallTensor tensor = program.inputs[input].tensor;
  Dims sizes = tensor.sizes;
  std::ranges::fill(sizes, 2);
  change_sizes(tensor, sizes);
  program = {.inputs = {{tensor}, {{.sizes = sizes, .dtype = tensor.dtype, .seed = 1}}},
             .nodes = {{"aten::add.Tensor", {operand(0), operand(1)}}},
             .outputs = {2}};
}

void add_input_edits(const ProgramCase& program, std::size_t i, ProgramEdits& edits) {
  const auto add = [&](const auto& edit) {
    edits.emplace_back([=](ProgramCase& edited) { edit_input(edited, i, edit); });
  };
  add([](ProgramInput& input) { make_row_major(input.tensor); });
  add([](ProgramInput& input) { input.shares.reset(); });
  add([](ProgramInput& input) { input.role = InputRole::Argument; });
  add([](ProgramInput& input) { input.tensor.storage_offset = 0; });
  add([](ProgramInput& input) {
    input.tensor.storage_offset = std::min<std::int64_t>(input.tensor.storage_offset, 1);
  });
  add([](ProgramInput& input) {
    if (!input.tensor.strides.empty()) {
      input.tensor.dim_order = order_by_strides(std::exchange(input.tensor.strides, {}));
    }
  });
  add([](ProgramInput& input) {
    const std::int64_t offset = input.tensor.storage_offset;
    make_row_major(input.tensor);
    input.tensor.storage_offset = offset;
  });
  if (!program.second_call.empty()) {
    edits.emplace_back([=](ProgramCase& edited) {
      if (edited.second_call.empty()) return;
      std::int64_t& first = edited.inputs[i].tensor.storage_offset;
      std::int64_t& second = edited.second_call[i].tensor.storage_offset;
      std::tie(first, second) = std::pair(first > second ? 1 : 0, second > first ? 1 : 0);
    });
    edits.emplace_back([=](ProgramCase& edited) {
      if (!edited.second_call.empty() && !edited.inputs[i].shares) {
        edited.second_call[i] = edited.inputs[i];
      }
    });
  }
}

// `falls(dim from the back)` says which of the sizes that are `old` become `lower`.
void lower_size(ProgramCase& program, std::int64_t old, std::int64_t lower, const auto& falls) {
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Dims first = program.inputs[i].tensor.sizes;
    edit_input(program, i, [&](ProgramInput& input) {
      Dims sizes = input.tensor.sizes;
      for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
        // A dim that differs in the second call differs by as much.
        if (first[dim] == old && falls(sizes.size() - dim)) {
          sizes[dim] = std::max<std::int64_t>(sizes[dim] - old + lower, 1);
        }
      }
      change_sizes(input.tensor, sizes);
      CallTensor& tensor = input.tensor;
      if (tensor.dtype == ScalarType::Long && tensor.min == 0) {
        tensor.max = std::min(tensor.max, static_cast<double>(lower - 1));
      }
    });
  }
}

void drop_input_dim(ProgramCase& program, std::size_t rank, std::size_t dim, bool moves_dims) {
  edit_inputs(program, [&](ProgramInput& input) {
    Dims sizes = input.tensor.sizes;
    if (sizes.size() != rank) return;
    sizes.erase(dim);
    change_sizes(input.tensor, sizes, dim);
  });
  for (ProgramNode& node : program.nodes) {
    for (std::size_t i = 0; i < node.args.size() && moves_dims; ++i) {
      if (!operator_of(node).schema.args[i].name.contains("dim")) continue;
      Argument::List one{node.args[i]};
      for_each_integer(one,
                       [&](std::int64_t& value) { value -= std::cmp_greater(value, dim) ? 1 : 0; });
      node.args[i] = one[0];
    }
  }
}

}  // namespace

ProgramEdits cutting_edits(const ProgramCase& program, const ProgramTrace& trace) {
  ProgramEdits edits{[](ProgramCase& edited) { edited.outputs.clear(); }};
  for (const std::int64_t output : program.outputs) {
    edits.emplace_back([=](ProgramCase& edited) { std::erase(edited.outputs, output); });
  }
  const std::int64_t inputs = std::ssize(program.inputs);
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    if (layout_kind(program.inputs[i].tensor) != LayoutKind::Permuted) continue;
    edits.emplace_back([=](ProgramCase& edited) { add_to_row_major(edited, i); });
  }
  for (std::size_t node = 0; node < program.nodes.size(); ++node) {
    const auto value = static_cast<std::int64_t>(inputs + node);
    edits.emplace_back([=](ProgramCase& edited) { keep_only(edited, value); });
    for (const std::int64_t each : operands_of(program.nodes[node])) {
      edits.emplace_back([=](ProgramCase& edited) { pass_over(edited, node, each); });
    }
    for (const CallTensor& tensor : stand_ins_for(trace[value], inputs)) {
      edits.emplace_back(
          [=](ProgramCase& edited) { pass_over(edited, node, add_input(edited, {tensor})); });
    }
  }
  return edits;
}

ProgramEdits substituting_edits(const ProgramCase& program, const ProgramTrace& trace) {
  ProgramEdits edits;
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    const auto value = static_cast<std::int64_t>(program.inputs.size() + i);
    for (const ProgramNode& plain : plain_nodes_for(program.nodes[i], trace, value)) {
      edits.emplace_back([=](ProgramCase& edited) { edited.nodes[i] = plain; });
    }
  }
  return edits;
}

ProgramEdits capping_edits(const ProgramCase& program, const ProgramTrace&) {
  std::set<std::int64_t> sizes;
  for (const ProgramInput& input : program.inputs) {
    sizes.insert(input.tensor.sizes.begin(), input.tensor.sizes.end());
  }
  ProgramEdits edits;
  for (const std::int64_t cap : {2, 3}) {
    const auto lower_all = [=](ProgramCase& edited) {
      for (const std::int64_t size : sizes) {
        if (size > cap) lower_size(edited, size, cap, [](std::size_t) { return true; });
      }
    };
    edits.emplace_back(lower_all);
    // An argument may repeat a size, or be an index below it.
    edits.emplace_back([=](ProgramCase& edited) {
      lower_all(edited);
      for (ProgramNode& node : edited.nodes) {
        for (auto [parameter, argument] :
             std::views::zip(operator_of(node).schema.args, node.args)) {
          if (parameter.name.contains("dim")) continue;
          Argument::List one{argument};
          for_each_integer(one, [&](std::int64_t& value) {
            value = std::min(value, parameter.name == "index" ? cap - 1 : cap);
          });
          argument = one[0];
        }
      }
    });
  }
  return edits;
}

ProgramEdits simplifying_edits(const ProgramCase& program) {
  ProgramEdits edits{[](ProgramCase& edited) { edited.second_call.clear(); },
                     [](ProgramCase& edited) {
                       if (!edited.second_call.empty()) {
                         edited.inputs = std::exchange(edited.second_call, {});
                       }
                     },
                     [](ProgramCase& edited) { edited.backward = false; },
                     [](ProgramCase& edited) { edited.quantize.reset(); },
                     [](ProgramCase& edited) {
                       edit_inputs(edited, [](ProgramInput& input) {
                         if (is_floating(input.tensor.dtype)) {
                           input.tensor.dtype = ScalarType::Float;
                         }
                       });
                     },
                     [](ProgramCase& edited) {
                       edit_inputs(edited,
                                   [](ProgramInput& input) { make_row_major(input.tensor); });
                     }};
  for (std::size_t i = 0; i < program.inputs.size(); ++i) add_input_edits(program, i, edits);
  for (std::size_t node = 0; node < program.nodes.size(); ++node) {
    const auto& parameters = operator_of(program.nodes[node]).schema.args;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!parameters[i].default_value && !parameters[i].is_optional) continue;
      edits.emplace_back([=, plain = parameters[i].default_value.value_or(Argument{})](
                             ProgramCase& edited) { edited.nodes[node].args[i] = plain; });
    }
  }
  return edits;
}

ProgramEdits resizing_edits(const ProgramCase& program) {
  ProgramEdits edits;
  for (const ProgramInput& input : program.inputs) {
    const Dims& sizes = input.tensor.sizes;
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      const std::int64_t old = sizes[dim];
      const std::size_t place = sizes.size() - dim;
      for (const std::int64_t lower : {std::int64_t{1}, std::int64_t{2}, old / 2}) {
        if (lower >= old || lower == 0) continue;
        edits.emplace_back([=](ProgramCase& edited) {
          lower_size(edited, old, lower, [&](std::size_t other) { return other == place; });
        });
        edits.emplace_back([=](ProgramCase& edited) {
          lower_size(edited, old, lower, [](std::size_t) { return true; });
        });
      }
      for (const bool moves_dims : {true, false}) {
        if (old != 1) break;
        edits.emplace_back([=, rank = sizes.size()](ProgramCase& edited) {
          drop_input_dim(edited, rank, dim, moves_dims);
        });
      }
    }
  }
  return edits;
}

}  // namespace layoutcheck
