#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "tool/options.h"

// The values of flags. Each function throws `InputError` with the cause.

namespace layoutcheck {

/// `500ms`, `30s`, `1.5m`, `2h`, or a number of seconds.
std::chrono::microseconds parse_duration(std::string_view text);

/// A whole number within the bounds. `5_000_000` and `5,000,000` are read as they are meant.
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);

/// `50%`, which is about the verdict, or `digest=20%`.
std::pair<Field, double> parse_min_compared(std::string_view text);

/// `junit=report.xml`.
std::pair<Format, std::filesystem::path> parse_report(std::string_view text);

/// `2/4`.
Shard parse_shard(std::string_view text);

/// Adds an op or a step.
void add_call(std::string_view name, Options& options);

}  // namespace layoutcheck
