// Calls that PyTorch's own tests make. scripts/record_calls.py writes them to recorded_calls.jsonl.
#pragma once

#include <optional>

#include "fuzz/generate/random.h"
#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// Some of the time, the arguments of a recorded call of the operator or of another of its
/// overloads, with other values and perhaps another dtype. ATen may refuse them.
std::optional<OperatorCall> draw_recorded_call(Random& random, const Operator& op, Profile profile);

/// Whether the operator does not check its arguments, and no hint says which are valid.
bool has_only_recorded_calls(const Operator& op);

}  // namespace layoutcheck
