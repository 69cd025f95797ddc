#pragma once

#include <string>
#include <string_view>
#include <vector>

// Hints for the operators whose arguments must agree in ways that random ones seldom do. A hint
// gives some of the arguments as `name=value`, with spaces between. docs/operators.md has the
// notation.

namespace layoutcheck {

/// Starts a hint for an operator that does not check its arguments, so that random ones are unsafe.
inline constexpr std::string_view kAlwaysHinted = "always=true";

/// The alternatives for an operator, of which a call uses one. Most operators have none.
std::vector<std::string> hints_for(std::string_view name);

/// The schemas of the operators that ExecuTorch has and ATen lacks.
std::vector<std::string> executorch_schemas();

}  // namespace layoutcheck
