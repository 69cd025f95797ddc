#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "fuzz/compare/numbers.h"
#include "fuzz/grade/grade.h"
#include "fuzz/operators/catalog.h"

// Compares the results of two runs of an operator call.

namespace layoutcheck {

/// Where two lists of results are furthest apart.
struct ResultMismatch {
  std::size_t result = 0;
  Deviation deviation{};
  bool is_shape = false;  ///< The counts of results, their sizes or their dtypes differ.

  Distance distance() const { return deviation.distance; }
  WrongResult place(std::string_view probe = {}) const {
    return {result, deviation.number, is_shape, probe};
  }
};

/// The epsilon of the narrowest float among a call's tensors, or 0 if it has none.
double epsilon_of(const OperatorCall& call);

/// Whether a call computes nothing that rounds, so that its results must be equal.
bool is_exact(const Operator& op, const OperatorCall& call);

/// `call` is the row-major one. `nudged` are its outcomes with slightly other inputs.
ResultMismatch compare_results(const Operator& op, const OperatorCall& call, const Outcome& actual,
                               const Outcome& expected, std::span<const Outcome> nudged = {});

/// Whether a max pool had a window that lies wholly in the padding, which gives -inf.
bool has_empty_window(const CallResult& maxima);

/// Whether the results have numbers, and none is finite and was written.
bool shows_nothing(const Outcome& outcome);

/// A mismatch in words, such as "out[0, 1] is 2, expected 3".
std::string describe_mismatch(const OperatorCall& call, const Outcome& actual,
                              const Outcome& expected, const WrongResult& mismatch);

/// A filler that differs from the default in sign and in size, in every dtype.
inline constexpr std::int64_t kOtherFiller = 0xC1;

/// Whether a call gives other results with `kOtherFiller` around its tensors. It then reads past
/// them, as some operators do with arguments that they should refuse.
bool depends_on_filler(const Outcome& control, const Outcome& refilled);

}  // namespace layoutcheck
