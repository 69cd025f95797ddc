#pragma once

#include <string>

#include "layoutcheck/model/case.h"

namespace layoutcheck {

/// C++ statements, one a line, that make the calls of a case with the tensor library.
std::string cpp_lines(const Case& test);

}  // namespace layoutcheck
