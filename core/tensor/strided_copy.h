#pragma once

#include <cstdint>

#include "layoutcheck/model/dims.h"

namespace layoutcheck {

/// Copies each element to the same logical index. Strides count elements, the rank is within the
/// limit, no size is 0, and the destination overlaps neither itself nor the source.
void strided_copy(IntList sizes, std::int64_t itemsize, void* to, IntList to_strides,
                  const void* from, IntList from_strides);

}  // namespace layoutcheck
