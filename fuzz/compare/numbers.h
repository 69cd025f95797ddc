#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "layoutcheck/model/dtype.h"

// The only tolerance. The fuzzer, `check` and the Python package all compare numbers with it.

namespace layoutcheck {

/// How far a result is from the expected one. Only the first is right, and only the last is wrong.
enum class Distance : std::uint8_t {
  Close,
  Suspect,    ///< Each number is near, but they differ in a pattern that rounding seldom leaves.
  Rounding,   ///< A long sum could round this far.
  Sensitive,  ///< A rounding error in the inputs, a tie or an overflow could move it this far.
  Far,
};

enum class Ruling : std::uint8_t { Right, Undecided, Wrong };

struct Tolerance {
  /// A user's own: a float may be off by `atol + rtol * abs(expected)`, and no more.
  struct Given {
    double rtol = 0;
    double atol = 0;
  };

  double epsilon = 0;      ///< The distance from 1 to the next float. With 0, floats must be equal.
  std::int64_t terms = 1;  ///< A bound on the terms of a sum that gives one number.
  double integers = 0;     ///< How far an integer may be off.
  /// The magnitude of the smallest float input. Inputs that cancel leave its rounding error.
  double input_scale = 0;
  std::optional<Given> given{};
  /// An expected number with this in every byte was never written, and is not compared.
  std::optional<std::byte> filler{};
  /// No order of terms decides whether a number is NaN or which infinity, so those must be the
  /// same.
  bool has_exact_infinities = false;
  /// Of a whole model, whose every node was nudged. The numbers then all move by like amounts.
  bool is_deep = false;
};

/// The number that is furthest off, or the first of several.
struct Deviation {
  Distance distance = Distance::Close;
  std::size_t number = 0;  ///< In logical order, with two numbers for a complex element.
  double allowed = 0;      ///< How far that number could have been off without being `Far`.
  bool is_slight = false;  ///< At its very worst, rounding could explain every number.
  bool is_local = false;   ///< Of a whole model: at most half of the numbers are `Far`.
};

/// The packed elements of a tensor, in logical order.
using Packed = std::span<const std::byte>;

/// Compares two tensors of one dtype and length, number by number. `nudged` are the expected
/// tensor again, each from inputs that were moved by `nudge_for`.
Deviation compare_numbers(ScalarType dtype, Packed actual, Packed expected,
                          const Tolerance& tolerance, std::span<const Packed> nudged = {});

/// How far apart two numbers are. Two NaNs are equal, and a NaN is infinitely far from a number.
double gap(double a, double b);

/// Whether the same numbers come in any order.
bool is_reordered(std::span<const double> actual, std::span<const double> expected);

/// The distance from 1 to the next float, or 0 for a dtype that holds none.
double epsilon_of(ScalarType dtype);

/// The share by which to move an input, to learn how sensitive a result is to rounding.
double nudge_for(double epsilon);

/// Whether floats have so few digits that a real error can be as small as rounding.
constexpr bool is_narrow(double epsilon) { return epsilon > 1e-4; }

/// Whether every byte of a number is the filler.
bool is_unwritten(ScalarType dtype, Packed tensor, std::size_t number, std::byte filler);

}  // namespace layoutcheck
