#pragma once

#include <cstdint>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

// What PyTorch allows of each dtype, found by trying it. Its checks differ for tensors of no
// element, of one, and of more, so some of these take a count.

namespace layoutcheck::reference {

/// Whether PyTorch's `to` casts this many elements between these dtypes.
bool casts(ScalarType from, ScalarType to, std::int64_t count);
/// PyTorch's `canCast`.
bool can_cast(ScalarType from, ScalarType to);
/// Whether PyTorch takes the dtype and the value arguments of a case's op, for this many elements.
bool takes_values(const Case& test, std::int64_t count);
/// The bounds of a random op's elements.
ValueRange range_of(const Case& test);
/// The bits of precision in a floating dtype.
int precision_of(ScalarType dtype);

}  // namespace layoutcheck::reference
