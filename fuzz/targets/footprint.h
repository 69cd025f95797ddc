#pragma once

#include <cstdint>

#include "layoutcheck/model/case.h"

// What a case would ask of a target, judged from its text alone: even a faulty target that
// accepts a bad case must not be made to allocate without bound.

namespace layoutcheck {

inline constexpr std::int64_t kDefaultMaxBytes = std::int64_t{1} << 20U;
/// The most that `--max-bytes` may be, so that a chain of steps fits the simulated device.
inline constexpr std::int64_t kLargestMaxBytes = std::int64_t{32} << 20U;

/// `Digest` if no buffer in the case could pass `max_bytes`, and else `None`.
DataUse data_use_for(const Case& test, std::int64_t max_bytes);

/// Whether an outside target can take the case: its values fit the profile's types, and if it is
/// too large for data, nothing in it allocates or copies.
bool can_leave_process(const Case& test, DataUse data);

}  // namespace layoutcheck
