#pragma once

#include "fuzz/operators/catalog.h"
#include "layoutcheck/model/program_case.h"

// What a program's nodes do with its values, and the edits that keep its numbering whole.

namespace layoutcheck {

inline const Operator& operator_of(const ProgramNode& node) { return *find_operator(node.name); }

inline Argument operand(std::int64_t value) { return {static_cast<TensorId>(value)}; }

/// Whether it writes its first argument, which is then its value too.
inline bool writes(const Operator& op) {
  return !op.schema.args.empty() && op.schema.args[0].is_written;
}

/// Whether it is arithmetic with a plain number, such as `x * 2`.
inline bool has_number(const ProgramNode& node) {
  const Operator* const op = find_operator(node.name);
  return op != nullptr && op->has(Fact::TakesNumber) && node.args.size() > 1 &&
         (node.args[1].is<std::int64_t>() || node.args[1].is<double>());
}

/// Why an operator cannot be a node, if it cannot.
std::optional<std::string_view> find_unfitness(const Operator& op);

/// Checks each node against its operator's schema, and adds the arguments that have defaults.
/// Throws `InputError` with the cause.
void bind_arguments(ProgramCase& program);

/// For each value, the first one that may lie in the same memory, in either call.
std::vector<std::int64_t> roots_of(const ProgramCase& program);

/// Whether a node writes the memory of this value.
bool is_written(const ProgramCase& program, std::int64_t value);

/// Whether two inputs lie in one memory, in either call.
bool shares_memory(const ProgramCase& program);

/// Calls `edit` with this input in each call.
void edit_input(ProgramCase& program, std::size_t input, const auto& edit) {
  edit(program.inputs[input]);
  if (!program.second_call.empty()) edit(program.second_call[input]);
}

/// Adds it after the other inputs, and returns its value. Every node's value moves up by one.
std::int64_t add_input(ProgramCase& program, ProgramInput input);

/// Has each use of a value, as an operand or an output, use the other one.
void replace_uses(ProgramCase& program, std::int64_t value, std::int64_t other);

/// Removes a node whose value has no use.
void erase_node(ProgramCase& program, std::size_t node);

/// Removes each value that has no bearing on an output or on an input's memory.
void prune(ProgramCase& program);

}  // namespace layoutcheck
