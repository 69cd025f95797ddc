// Row-major calls that ATen accepts.
#pragma once

#include <functional>
#include <optional>

#include "fuzz/generate/random.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Is shown a call before it grows.
using CallFilter = std::function<bool(const OperatorCall&)>;

/// Arguments with small tensors, which `is_valid` has yet to see.
OperatorCall draw_small_call(Random& random, const Operator& op, Profile profile);

/// False if it is past a limit, or needs an argument that cannot be drawn, such as a storage.
bool is_well_formed(OperatorCall& call);

/// Whether such arguments fit the schema and ATen accepts them. Gives the call its outputs.
bool is_valid(const Operator& op, OperatorCall& call, Target& aten);

/// A valid call that takes about as long as moving `work` elements does, if one is found.
std::optional<OperatorCall> draw_large_call(Random& random, const Operator& op, Profile profile,
                                            std::int64_t work, Target& aten,
                                            const CallFilter& is_wanted);

/// Puts NaN, infinities or zeros among the inputs, if the operator's result for them is defined.
void draw_special_values(Random& random, const Operator& op, OperatorCall& call);

}  // namespace layoutcheck
