#pragma once

#include <cstdint>

#include "fuzz/generate/random.h"
#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// Which layouts of profile `pytorch` are drawn.
enum class LayoutSet : std::uint8_t {
  Strided,  ///< Those that slicing, permuting and expanding give.
  All,
};

/// Gives at least one tensor of a row-major call another layout, if any can have one.
void draw_layouts(Random& random, OperatorCall& call, LayoutSet set = LayoutSet::Strided);

/// The same for the nth try of one call. The first two are what models have: every tensor
/// channels-last, and all but the indices.
void draw_nth_layouts(Random& random, int nth, OperatorCall& call);

}  // namespace layoutcheck
