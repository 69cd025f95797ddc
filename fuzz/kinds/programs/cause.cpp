#include "fuzz/kinds/programs/cause.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "fuzz/kinds/programs/graph.h"
#include "fuzz/operators/layouts.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kProgramPart = "program";

using Parts = std::set<std::string>;

// A plain operator may have bugs of its own where it broadcasts, or meets another node's layout.
bool is_plain(const ProgramCase& program, const ProgramNode& node) {
  const std::vector<std::int64_t> operands = operands_of(node);
  const auto is_like_first = [&](std::int64_t value) {
    return value == operands[0] ||
           (std::max(value, operands[0]) < std::ssize(program.inputs) &&
            program.inputs[value].tensor.sizes == program.inputs[operands[0]].tensor.sizes);
  };
  return operator_of(node).has(Fact::IsPlain) && std::ranges::all_of(operands, is_like_first);
}

void add_operator(const ProgramCase& program, const ProgramNode& node, Parts& parts) {
  const Operator& op = operator_of(node);
  // A view as another dtype has little in common with any other view.
  const std::string_view name = spellings_of(op.name())[op.name().ends_with(".dtype") ? 1 : 3];
  if (has_number(node)) {
    parts.emplace("number");
  } else if (!is_plain(program, node)) {
    parts.emplace(name);
  }
  for (const auto& [parameter, argument] : std::views::zip(op.schema.args, node.args)) {
    const bool is_option = parameter.default_value && argument != parameter.default_value;
    if (is_option && (!op.has(Fact::IsPlain) || parameter.is_keyword_only) &&
        parameter.name != "dim") {
      parts.insert(fmt::format("{}.{}", name, parameter.name));
    }
  }
}

void add_uses(const ProgramCase& program, const ProgramNode& node, Parts& parts) {
  const Operator& op = operator_of(node);
  if (op.has(Fact::ChangesLayout)) parts.emplace(name_of(LayoutKind::ChannelsLast));
  if (op.schema.returns_view) parts.emplace("view");
  const std::vector<std::int64_t> operands = operands_of(node);
  const std::int64_t inputs = std::ssize(program.inputs);
  if (writes(op)) parts.emplace(roots_of(program)[operands[0]] < inputs ? "input-write" : "write");
  const auto is_constant = [&](std::int64_t value) {
    return value < inputs && program.inputs[value].role != InputRole::Argument;
  };
  if (!op.position_of("weight") && std::ranges::any_of(operands, is_constant)) {
    parts.emplace("constant");
  }
}

void add_layout(const ProgramInput& input, Parts& parts) {
  LayoutKind kind = layout_kind(input.tensor);
  const auto moves = [&](std::int64_t dim) { return input.tensor.sizes[dim] != 1; };
  if (kind == LayoutKind::ChannelsLast &&
      std::ranges::is_sorted(channels_last_order(input.tensor.sizes.size()) |
                             std::views::filter(moves))) {
    parts.emplace(name_of(LayoutKind::Size1Order));
  }
  // Backends know only images as channels-last.
  if (kind == LayoutKind::ChannelsLast && input.tensor.sizes.size() != 4) {
    kind = LayoutKind::Permuted;
  }
  const std::string_view start = input.role == InputRole::Argument ? "" : "constant-";
  if (kind != LayoutKind::RowMajor) parts.insert(fmt::format("{}{}", start, kind));
  if (input.tensor.storage_offset != 0) parts.emplace(name_of(LayoutKind::Offset));
  if (input.tensor.dtype != ScalarType::Float && is_floating(input.tensor.dtype)) {
    parts.emplace(name_of(input.tensor.dtype));
  }
}

}  // namespace

std::string cause_of(const ProgramCase& program) {
  Parts operators;
  Parts others;
  for (const ProgramNode& node : program.nodes) {
    add_operator(program, node, operators);
    add_uses(program, node, others);
  }
  for (std::size_t call = 0; call < program.count_calls(); ++call) {
    for (const ProgramInput& input : program.inputs_of(call)) add_layout(input, others);
  }
  if (shares_memory(program)) others.emplace("shared");
  if (!program.second_call.empty()) others.emplace("second-call");
  if (program.quantize) others.emplace(name_of(*program.quantize));
  if (program.backward) others.emplace("backward");
  std::string cause(kProgramPart);
  for (const std::string& part : operators) {
    cause += "+" + part;
    others.erase(part);
  }
  for (const std::string& part : others) cause += "+" + part;
  return cause;
}

bool has_cause(std::string_view whole, std::string_view cause) {
  const auto parts_of = [](std::string_view text) {
    return text | std::views::split('+') |
           std::views::transform([](const auto& part) { return std::string_view(part); });
  };
  return parts_of(cause).front() == kProgramPart &&
         std::ranges::all_of(parts_of(cause), [&](std::string_view part) {
           return std::ranges::contains(parts_of(whole), part);
         });
}

}  // namespace layoutcheck
