#pragma once

#include <cstdint>

#include "layoutcheck/model/dtype.h"

// What PyTorch allows of each dtype, found by trying it.

namespace layoutcheck::reference {

/// Whether PyTorch's `to` casts between these dtypes.
bool casts(ScalarType from, ScalarType to);
/// PyTorch's `canCast`.
bool can_cast(ScalarType from, ScalarType to);
/// Whether `at::full` takes this value.
bool fills(Scalar value, ScalarType dtype);
/// Whether `at::rand` makes this dtype, and likewise `at::randn`.
bool draws_uniform(ScalarType dtype);
bool draws_normal(ScalarType dtype);
/// Whether `at::randint` takes this range.
bool draws_integers(std::int64_t low, std::int64_t high, ScalarType dtype);
/// The bits of precision in a floating dtype.
int precision_of(ScalarType dtype);

}  // namespace layoutcheck::reference
