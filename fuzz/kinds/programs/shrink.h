#pragma once

#include "fuzz/kinds/shrinker.h"
#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// Reduces a program that has no jumps to fewer nodes and outputs, row-major tensors and lower
/// sizes. What a dropped node wrote becomes an input.
Program shrink_program(Program failing, const Judge<Program>& judge);

}  // namespace layoutcheck
