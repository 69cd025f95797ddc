#include "fuzz/kinds/programs/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/program_memory.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

void renumber(ProgramCase& program, const std::function<std::int64_t(std::int64_t)>& number) {
  for (ProgramNode& node : program.nodes) {
    for_each_tensor(node.args, [&](TensorId& id) {
      id = static_cast<TensorId>(number(std::to_underlying(id)));
    });
  }
  std::ranges::transform(program.outputs, program.outputs.begin(), number);
}

// The first input that lay in its memory takes that memory over.
void erase_input(std::vector<ProgramInput>& inputs, std::int64_t input) {
  std::optional<std::int64_t> heir;
  for (std::int64_t i = input + 1; i < std::ssize(inputs); ++i) {
    std::optional<std::int64_t>& shares = inputs[i].shares;
    if (shares == input) {
      shares = heir;
      heir = heir.value_or(i - 1);
    } else if (shares && *shares > input) {
      --*shares;
    }
  }
  inputs.erase(inputs.begin() + input);
}

void check_sizes(std::span<const ProgramInput> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (std::max(memory_length(inputs, i), rough_numel(inputs[i].tensor.sizes)) >
        ProgramCase::kMostElements) {
      throw InputError(fmt::format("input {} passes the limit of 65,536 elements", i));
    }
  }
}

}  // namespace

std::optional<std::string_view> find_unfitness(const Operator& op) {
  const reference::OperatorSchema& schema = op.schema;
  if (!op.exclusion.empty()) return op.exclusion;
  if (op.schema.is_random) return "it is random";
  if (!schema.in_aten) return "it is not one of ATen's";
  if (!schema.out.empty()) return "it takes `out`";
  if (!schema.returns_tensors) return "it returns no tensor";
  const auto is_written_apart = [&](const reference::Parameter& parameter) {
    return parameter.is_written && (parameter.is_list || &parameter != schema.args.data());
  };
  if (std::ranges::any_of(schema.args, is_written_apart)) {
    return "it writes more than its first argument";
  }
  return std::nullopt;
}

void bind_arguments(ProgramCase& program) {
  check_sizes(program.inputs);
  check_sizes(program.second_call);
  for (ProgramNode& node : program.nodes) {
    OperatorCall call{.name = node.name,
                      .args = node.args,
                      .tensors = std::vector<CallTensor>(program.count_values())};
    const bool keeps_number = has_number(node);
    if (keeps_number) call.args[1] = operand(0);
    bind_to_schema(call);
    if (keeps_number) call.args[1] = node.args[1];
    node.name = call.name;
    node.args = call.args;
    if (const auto cause = find_unfitness(operator_of(node))) {
      throw InputError(fmt::format("{} cannot be a node, as {}", node.name, *cause));
    }
    if (node.result > 0 && !operator_of(node).schema.returns_several) {
      throw InputError(fmt::format("{} has only one result", node.name));
    }
  }
}

std::vector<std::int64_t> roots_of(const ProgramCase& program) {
  std::vector<std::int64_t> roots(program.inputs.size());
  std::ranges::copy(Dims::iota(roots.size()), roots.begin());
  for (std::size_t call = 0; call < program.count_calls(); ++call) {
    for (std::size_t i = 0; i < roots.size(); ++i) {
      const auto [first, later] =
          std::minmax({roots[i], roots[owner_of(program.inputs_of(call), i)]});
      std::ranges::replace(roots, later, first);
    }
  }
  for (const ProgramNode& node : program.nodes) {
    const Operator& op = operator_of(node);
    const std::vector<std::int64_t> operands = operands_of(node);
    const bool is_alias = (writes(op) || op.schema.returns_view) && !operands.empty();
    roots.push_back(is_alias ? roots[operands[0]] : std::ssize(roots));
  }
  return roots;
}

bool is_written(const ProgramCase& program, std::int64_t value) {
  const std::vector<std::int64_t> roots = roots_of(program);
  return std::ranges::any_of(program.nodes, [&](const ProgramNode& node) {
    return writes(operator_of(node)) && roots[operands_of(node)[0]] == roots[value];
  });
}

bool shares_memory(const ProgramCase& program) {
  const auto shares = [](const ProgramInput& input) { return input.shares.has_value(); };
  return std::ranges::any_of(program.inputs, shares) ||
         std::ranges::any_of(program.second_call, shares);
}

std::int64_t add_input(ProgramCase& program, ProgramInput input) {
  const std::int64_t added = std::ssize(program.inputs);
  renumber(program, [&](std::int64_t value) { return value + (value >= added ? 1 : 0); });
  if (!program.second_call.empty()) program.second_call.push_back(input);
  program.inputs.push_back(std::move(input));
  return added;
}

void replace_uses(ProgramCase& program, std::int64_t value, std::int64_t other) {
  renumber(program, [&](std::int64_t used) { return used == value ? other : used; });
}

void erase_node(ProgramCase& program, std::size_t node) {
  const auto erased = static_cast<std::int64_t>(program.inputs.size() + node);
  program.nodes.erase(program.nodes.begin() + static_cast<std::ptrdiff_t>(node));
  renumber(program, [&](std::int64_t value) { return value - (value > erased ? 1 : 0); });
}

void prune(ProgramCase& program) {
  const std::int64_t inputs = std::ssize(program.inputs);
  const std::vector<std::int64_t> roots = roots_of(program);
  std::vector<bool> is_used(roots.size());
  std::vector<bool> is_seen(roots.size());  // By root: whether a write to it could show.
  const auto use = [&](std::int64_t value) { is_used[value] = is_seen[roots[value]] = true; };
  std::fill_n(is_seen.begin(), inputs, true);
  std::ranges::for_each(program.outputs, use);
  for (std::int64_t value = program.count_values(); value-- > inputs;) {
    const ProgramNode& node = program.nodes[value - inputs];
    if (is_used[value] || (writes(operator_of(node)) && is_seen[roots[value]])) {
      std::ranges::for_each(operands_of(node), use);
    } else {
      erase_node(program, value - inputs);
    }
  }
  for (std::int64_t input = inputs; input-- > 0;) {
    if (is_used[input]) continue;
    erase_input(program.inputs, input);
    if (!program.second_call.empty()) erase_input(program.second_call, input);
    renumber(program, [&](std::int64_t value) { return value - (value > input ? 1 : 0); });
  }
}

}  // namespace layoutcheck
