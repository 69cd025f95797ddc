#pragma once

#include "fuzz/operators/catalog.h"

// The one table of what is known of operators beyond their schemas.

namespace layoutcheck {

/// Starts a hint for an operator that does not check its arguments, so that random ones are unsafe.
inline constexpr std::string_view kAlwaysHinted = "always=true";

/// Gives an operator the hints, the exclusion and the facts of each row that names it.
void apply_facts(Operator& op);

/// The schemas of the operators that ExecuTorch has and ATen lacks.
std::vector<std::string> executorch_schemas();

/// Whether the name, without its namespace, matches one of these patterns, which spaces separate.
/// A pattern with no dot matches every overload.
bool matches_any(std::string_view name, std::string_view globs);

}  // namespace layoutcheck
