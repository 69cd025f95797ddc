#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "layoutcheck/model/case.h"

// An input of the case harnesses is one case as JSON, so that a failing one is a case file.

namespace layoutcheck {

/// Small, so that no run is slow.
inline constexpr std::int64_t kHarnessMaxBytes = 4096;

std::optional<Case> decode_case(const std::uint8_t* data, std::size_t size);

/// Prints the signature and the case, and aborts.
[[noreturn]] void fail_on(std::string_view signature, const Case& test);

}  // namespace layoutcheck
