#pragma once

#include "fuzz/generate/random.h"
#include "layoutcheck/model/case.h"

namespace layoutcheck {

/// Changes one integer in ways of the caller's own, such as libFuzzer's table of comparisons.
using IntegerMutator = void (*)(std::int64_t& value);

/// Makes one change that keeps `test` a well-formed case.
void mutate(Random& random, Case& test, IntegerMutator mutate_integer);

}  // namespace layoutcheck
