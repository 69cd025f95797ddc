#pragma once

#include <string>

#include "layoutcheck/model/case.h"

namespace layoutcheck {

/// Python statements, one a line, that make the calls of a case in PyTorch, and leave the result in
/// `t`.
std::string python_lines(const Case& test);

}  // namespace layoutcheck
