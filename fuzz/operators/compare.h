#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "fuzz/operators/catalog.h"

// Compares the results of two runs of a call, so that rounding and ties make no difference.

namespace layoutcheck {

/// The first place at which two lists of results differ.
struct ResultMismatch {
  std::size_t result;
  /// In logical order, with two numbers for a complex element. Empty if the sizes or dtypes differ.
  std::optional<std::size_t> number{};
  double actual = 0;
  double expected = 0;
  double tolerance = 0;
};

/// A number is wrong if it is further from the expected one than rounding could take it. `nudged`
/// are the outcomes of the expected call with slightly other inputs: a number that they move is
/// allowed to be off by a few times as much.
std::optional<ResultMismatch> compare_results(const Operator& op, const OperatorCall& call,
                                              const Outcome& actual, const Outcome& expected,
                                              std::span<const Outcome> nudged = {});

/// The first wrong element in words, such as "out[0, 1] is 2, expected 3".
std::string describe_mismatch(const Operator& op, const OperatorCall& call, const Outcome& actual,
                              const Outcome& expected);

/// The call with each float input moved by about one rounding error, and other bytes around its
/// tensors. `direction` is 1 or -1.
OperatorCall nudged_call(OperatorCall call, int direction);

/// Whether the call writes twice to one index, so that either value may be kept.
bool has_repeated_indices(const Operator& op, const OperatorCall& call);

}  // namespace layoutcheck
