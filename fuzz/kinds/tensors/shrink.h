#pragma once

#include "fuzz/kinds/shrinker.h"

namespace layoutcheck {

/// Reduces a case to fewer steps, dims and fields, and then to lower numbers.
Case shrink_case(Case failing, const ShrinkJudge& judge);

}  // namespace layoutcheck
