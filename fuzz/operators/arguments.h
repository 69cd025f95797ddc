#pragma once

#include "fuzz/generate/random.h"
#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// A row-major call with random arguments, chosen by their types and names in the schema, and by
/// one of the operator's hints. ATen may well refuse it. It has `out` only if ATen lacks the
/// operator.
OperatorCall draw_arguments(Random& random, const Operator& op, Profile profile);

}  // namespace layoutcheck
