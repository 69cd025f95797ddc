#pragma once

#include <cstdint>

namespace layoutcheck {

/// The signed overflows that UBSan has seen so far, in code built with its check and recovery.
std::uint64_t signed_overflow_count();

}  // namespace layoutcheck
