#pragma once

#include "fuzz/operators/catalog.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Asks ATen for what follows from a call's arguments: the sizes and dtypes of its outputs, and for
/// a backward operator the gradient's sizes and the indices of the forward call. Tensors keep their
/// layouts as far as they can. Returns the results, or nothing if ATen refuses the call. An
/// operator that ATen lacks is left as it is, and has none.
std::optional<std::vector<CallResult>> complete_call(const Operator& op, OperatorCall& call,
                                                     Target& aten);

}  // namespace layoutcheck
