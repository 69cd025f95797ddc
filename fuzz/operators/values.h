#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "layoutcheck/model/operator_call.h"

// The elements of a call's tensors. A complex element counts as two numbers.

namespace layoutcheck {

/// The dtype of one number: a complex dtype's part, or else the dtype itself.
constexpr ScalarType number_type(ScalarType dtype) {
  return dtype == ScalarType::ComplexFloat    ? ScalarType::Float
         : dtype == ScalarType::ComplexDouble ? ScalarType::Double
                                              : dtype;
}

/// The largest power of two that a floating dtype holds.
constexpr double limit_of(ScalarType dtype) {
  if (dtype == ScalarType::Half) return 0x1p15;
  return number_type(dtype) == ScalarType::Double ? 0x1p1023 : 0x1p127;
}

/// The numbers of a tensor that does not list its elements. That of rank k is `least + (k + 0.25) *
/// unit`, rounded down unless it is a float.
struct Spread {
  /// A prime, and larger than any count, so that multiplying by it permutes the positions.
  static constexpr std::uint64_t kShuffle = 2654435761;

  Dims sizes;  ///< With 1 for each dim along which they repeat.
  std::uint64_t count;
  double least;
  double unit;
};

Spread spread_of(const CallTensor& tensor);

/// Overwrites `bytes` with an input's elements in logical order, by the formula of
/// docs/operators.md.
void pack_elements(const CallTensor& tensor, std::vector<std::byte>& bytes);

/// Packed elements as numbers.
std::vector<double> numbers_in(std::span<const std::byte> bytes, ScalarType dtype);

/// An input's elements in logical order, as its dtype holds them.
std::vector<double> numbers_in(const CallTensor& tensor);

/// Whether two of an input's elements are equal.
bool has_ties(const CallTensor& tensor);

}  // namespace layoutcheck
