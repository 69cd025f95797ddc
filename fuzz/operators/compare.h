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
  bool is_unwritten = false;
};

/// A number is wrong if it is further from the expected one than rounding could take it. `nudged`
/// are the outcomes of the expected call with slightly other inputs: a number that they move is
/// allowed to be off by a few times as much.
std::optional<ResultMismatch> compare_results(const Operator& op, const OperatorCall& call,
                                              const Outcome& actual, const Outcome& expected,
                                              std::span<const Outcome> nudged = {});

/// Whether a max pool had a window that lies wholly in the padding, which gives -inf.
bool has_empty_window(const CallResult& maxima);

/// Whether the results have numbers, and each is NaN or was never written.
bool shows_nothing(const Outcome& outcome);

/// Whether a float is off by over an eighth of the largest. A long sum in a narrow dtype has a
/// tolerance that wide, which shows nothing to be right.
bool differs_widely(const Outcome& actual, const Outcome& expected);

/// Whether a result has the expected numbers in another order, as rounding seldom would.
bool is_reordered(const Outcome& actual, const Outcome& expected);

/// A mismatch in words, such as "out[0, 1] is 2, expected 3".
std::string describe_mismatch(const OperatorCall& call, const Outcome& actual,
                              const Outcome& expected, const ResultMismatch& mismatch);

/// The call with each float input moved by about one rounding error. `direction` is 1 or -1.
OperatorCall nudged_call(OperatorCall call, int direction);

/// A filler that differs from the default in sign and in size, in every dtype.
inline constexpr std::int64_t kOtherFiller = 0xC1;

/// Whether a call gives other results with `kOtherFiller` around its tensors. It then reads past
/// them, as some operators do with arguments that they should refuse.
bool depends_on_filler(const Outcome& control, const Outcome& refilled);

}  // namespace layoutcheck
