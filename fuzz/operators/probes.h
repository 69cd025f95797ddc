#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/operators/catalog.h"
#include "fuzz/targets/target.h"

// Other calls with a call's dim orders, which can decide what its own values leave in doubt. A
// layout bug seldom depends on the values, and rounding always does.

namespace layoutcheck {

/// In the order in which they are tried.
enum class Probe : std::uint8_t { SmallIntegers, WiderDtype, PositiveValues, SmallerSizes };

constexpr auto names(Probe) {
  return word_list("with small integers as its values", "in a wider dtype", "with positive values",
                   "at smaller sizes");
}

/// The call, changed in that way and with no index repeated. Nothing if it cannot be so changed.
/// `aten` works out the sizes of the outputs.
std::optional<OperatorCall> probe_of(Probe probe, const Operator& op, OperatorCall call,
                                     Target& aten);

/// The call with lower sizes and the same dim orders, and at most this many elements in all.
/// Nothing if ATen accepts no such call.
std::optional<OperatorCall> smaller_call(const Operator& op, const OperatorCall& call,
                                         std::int64_t most_elements, Target& aten);

/// The call with the very same values in a wider dtype. Nothing if it is too large to list them.
std::optional<OperatorCall> widened_call(const Operator& op, OperatorCall call, Target& aten);

/// The call with each float input moved by about one rounding error. Each draw moves them
/// differently.
OperatorCall nudged_call(OperatorCall call, std::uint64_t draw);

/// In all of a call's tensors.
std::int64_t count_elements(const OperatorCall& call);

}  // namespace layoutcheck
