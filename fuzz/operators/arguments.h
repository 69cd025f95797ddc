#pragma once

#include "fuzz/generate/random.h"
#include "fuzz/operators/call_shape.h"
#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// A row-major call with random arguments, chosen by their types and names in the schema, and by
/// one of the operator's hints. ATen may well refuse it. It has `out` only if ATen lacks the
/// operator.
OperatorCall draw_arguments(Random& random, const Operator& op, Profile profile,
                            const CallStyle& style);

/// The same for a node of a program, whose first tensor should be like `operand`. Its dims are more
/// often the channels or the last ones, which channels-last moves.
OperatorCall draw_arguments_for(Random& random, const Operator& op, const CallTensor& operand);

/// The value that a user would likeliest give: the default, or else one that suits the name.
/// Nothing for an argument that depends on the others.
std::optional<Argument> usual_argument(const reference::Parameter& parameter);

}  // namespace layoutcheck
