#pragma once

#include <span>
#include <string>

#include "fuzz/compare/numbers.h"
#include "layoutcheck/model/outcome.h"

// The outputs of a whole model. No formula bounds its rounding, so PyTorch is run again with an
// error of the size of rounding in every node, and those outputs show how far each number can move.

namespace layoutcheck {

/// The error that is put into each quantized value, in steps of its scale. A backend rounds a bias
/// and a product otherwise than PyTorch does, and may choose its own scale where that is dynamic.
inline constexpr double kStaticNudge = 0.1;
inline constexpr double kDynamicNudge = 0.5;

/// An output that rounding moves by a larger share could hide a real error.
inline constexpr double kWidestNoise = 0.15;

/// `Suspect` or less is right. `Rounding` and `Sensitive` are right too if `nudged` is given. All
/// have the same dtype and sizes.
Deviation compare_output(const CallResult& actual, const CallResult& expected,
                         std::span<const CallResult> nudged);

struct OutputRuling {
  Ruling ruling = Ruling::Right;
  std::size_t number = 0;  ///< That is furthest off.
};

/// What `compare_output` lets pass: an integer that is further off than it ever moved, a NaN for an
/// infinity, or the right numbers in the wrong places. The dtype must have values.
OutputRuling rule_on_numbers(const CallResult& actual, const CallResult& expected,
                             std::span<const CallResult> nudged, double epsilon);

/// Of a small program whose inputs are near 1 in size. `epsilon` is that of the narrowest type that
/// it computes in.
OutputRuling rule_on_output(const CallResult& actual, const CallResult& expected,
                            std::span<const CallResult> nudged, double epsilon);

/// Such as "at [0, 2] it is 0.31, and not 0.52. The largest error is 87% of the largest value".
std::string difference_text(const CallResult& actual, const CallResult& expected,
                            const Deviation& deviation);

/// The share by which the nudges typically move the tensor as a whole, in the Euclidean norm.
double noise_share(const CallResult& expected, std::span<const CallResult> nudged);

/// Whether all its elements are equal.
bool is_uniform(const CallResult& tensor);

}  // namespace layoutcheck
