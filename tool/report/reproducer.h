#pragma once

#include <optional>
#include <string>

#include "fuzz/run/findings.h"

// Programs that show a failing call without layoutcheck. Each makes the call row-major and then in
// its layouts, prints what differs, and exits with 1 if anything does.

namespace layoutcheck {

/// Python for a call in profile `pytorch`, and C++ for one of ExecuTorch's. Nothing for a tensor
/// case.
std::optional<ReproducerFile> reproducer_of(const Finding& finding);

/// `tolerance` is how far a number may be off before the program calls it wrong.
std::string python_reproducer(const OperatorCall& call, const std::string& summary,
                              double tolerance);
std::string cpp_reproducer(const OperatorCall& call, const std::string& summary, double tolerance);

}  // namespace layoutcheck
