#pragma once

#include "fuzz/kinds/shrinker.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Reduces a program to fewer and plainer nodes, row-major inputs and lower sizes. `aten` says
/// which programs are valid.
ProgramCase shrink_program(ProgramCase failing, Target& aten, const ShrinkJudge& judge);

}  // namespace layoutcheck
