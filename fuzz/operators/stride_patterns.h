#pragma once

#include <cstdint>
#include <vector>

#include "layoutcheck/model/operator_call.h"

// The strides that permuting, slicing, expanding and unfolding give a tensor of some sizes.

namespace layoutcheck {

/// A position that wraps in 32 bits is up to this far below the first, and must still be in the
/// buffer. So a far tensor has it as its offset.
inline constexpr std::int64_t kWrap = std::int64_t{1} << 31U;

/// Strides in this order, each `gaps[dim]` past the dims inside it. A negative gap is a broadcast.
Dims strides_with_gaps(const Dims& sizes, const Dims& order, const Dims& gaps);
Dims strides_with_gap(const Dims& sizes, const Dims& order, std::int64_t dim, std::int64_t gap);
Dims no_gaps(Dims sizes);

/// Each dim moved innermost or outermost, as in channels-last and a transpose, and all reversed.
std::vector<Dims> simple_orders(std::size_t rank);

/// Each dim broadcast, and all.
std::vector<Dims> broadcast_strides(const Dims& sizes);

/// Windows that start one element apart, and half a window apart.
std::vector<Dims> window_strides(const Dims& sizes);

/// Each takes the last position along one dim past 2^31 or 2^32.
std::vector<Dims> far_strides(const Dims& sizes, std::int64_t most_rows);

}  // namespace layoutcheck
