#include "fuzz/kinds/programs/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/operators/ambiguity.h"
#include "fuzz/operators/preconditions.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

constexpr std::int64_t kMostTameElements = 600;
constexpr double kLargestTame = 200;  // Its square is still a float16.
constexpr double kSmallestTame = 1e-30;

OperatorCall call_of(const ProgramNode& node, std::span<const CallResult> values) {
  OperatorCall call{.profile = Profile::PyTorch, .name = node.name, .args = node.args};
  for_each_tensor(call.args, [&](TensorId& id) {
    const CallResult& value = values[std::to_underlying(id)];
    id = static_cast<TensorId>(call.tensors.size());
    call.add({.sizes = value.sizes,
              .dtype = value.dtype,
              .elements = numbers_in(value.data, value.dtype)});
  });
  return call;
}

std::optional<std::string_view> find_ambiguity(const ProgramNode& node,
                                               std::span<const CallResult> values) {
  const Operator& op = operator_of(node);
  const OperatorCall call = call_of(node, values);
  if (const auto broken = find_broken_precondition(op, call)) return broken;
  if (op.has(Fact::WritesByIndex) && has_repeated_indices(op, call)) {
    return "it writes one element twice";
  }
  const bool gives_indices = node.result > 0 || op.has(Fact::GivesOnlyIndices);
  if (op.has(Fact::PicksAmongTies) && gives_indices && has_ties(call.tensors[0])) {
    return "its indices may name any of several equal elements";
  }
  const auto training = op.position_of("training");
  if (training && node.args[*training] == Argument{true}) {
    return "in training it writes its statistics, which its schema does not say";
  }
  return std::nullopt;
}

// PyTorch tells its users not to rely on whether such an operator copies.
bool is_written_after(const ProgramCase& program, std::size_t node) {
  const std::vector<std::int64_t> roots = roots_of(program);
  return std::ranges::any_of(
      std::span(program.nodes).subspan(node + 1), [&](const ProgramNode& later) {
        return writes(operator_of(later)) &&
               roots[operands_of(later)[0]] == roots[program.inputs.size() + node];
      });
}

double largest_in(const CallResult& value) {
  double largest = 0;
  for (const double number : numbers_in(value.data, value.dtype)) {
    const bool is_wild = std::isnan(number) || (number != 0 && std::abs(number) < kSmallestTame);
    largest = std::max(largest, is_wild ? INFINITY : std::abs(number));
  }
  return largest;
}

}  // namespace

std::expected<ProgramTrace, std::string> trace_program(const ProgramCase& program, Target& aten) {
  Outcome outcome;
  const Job job{&program, DataUse::Digest, &outcome, false};
  aten.run({&job, 1});
  if (outcome.verdict != Verdict::Accept) {
    const std::string node = outcome.step ? program.nodes[*outcome.step].name : "the program";
    return std::unexpected(fmt::format("PyTorch refuses {}: {}", node, outcome.message));
  }
  const std::span values(outcome.call_results);
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    const ProgramNode& node = program.nodes[i];
    auto cause = find_ambiguity(node, values);
    if (!cause) cause = find_ambiguity(node, values.last(program.count_values()));
    if (!cause && operator_of(node).has(Fact::MayCopy) && is_written_after(program, i)) {
      cause = "it may give a view or a copy, and that memory is written later";
    }
    if (cause) {
      return std::unexpected(fmt::format("{} has no one right result: {}", node.name, *cause));
    }
  }
  return std::move(outcome.call_results);
}

bool is_tame(const ProgramCase& program, const ProgramTrace& trace) {
  const auto is_tame_value = [](const CallResult& value) {
    const std::int64_t count = rough_numel(value.sizes);
    return count > 0 && count <= kMostTameElements && value.sizes.size() <= 5 &&
           (!is_floating(number_type(value.dtype)) || largest_in(value) <= kLargestTame);
  };
  // The bits of a float make a large integer, whose sum or product could overflow.
  const auto keeps_integers_small = [&](const ProgramNode& node) {
    return operator_of(node).has(Fact::OnlyMoves) ||
           std::ranges::all_of(operands_of(node), [&](std::int64_t value) {
             return largest_in(trace[value]) <= kLargestTame;
           });
  };
  return std::ranges::all_of(trace, is_tame_value) &&
         std::ranges::all_of(program.nodes, keeps_integers_small);
}

}  // namespace layoutcheck
