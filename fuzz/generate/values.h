#pragma once

#include "fuzz/generate/random.h"
#include "layoutcheck/model/case.h"

// Random dtypes, and numbers at the edges of their ranges.

namespace layoutcheck {

/// Mostly one that has values.
ScalarType draw_dtype(Random& random, Profile profile);

/// Sets the arguments that only `from_values`, `full` and `randint` take.
void draw_value_arguments(Random& random, Case& test);

}  // namespace layoutcheck
