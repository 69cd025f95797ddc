#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/operator_call.h"

// Programs that show a failing call without layoutcheck. Each makes the call row-major and then in
// its layouts, prints what differs, and exits with 1 if anything does.

namespace layoutcheck {

/// What such a program shows.
struct Demonstration {
  const OperatorCall& call;
  std::string summary;
  double tolerance = 0;  ///< How far a number may be off before the program calls it wrong.
  /// Set for a call that fails even row-major: the numbers of all its results, from the reference.
  std::optional<std::vector<double>> expected{};
};

std::string python_reproducer(const Demonstration& shown);
std::string cpp_reproducer(const Demonstration& shown);

}  // namespace layoutcheck
