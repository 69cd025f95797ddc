#include "fuzz/operators/growth.h"

#include <algorithm>
#include <bit>

namespace layoutcheck {

Growth::Growth(Random& random, std::int64_t rate)
    : rate_(rate),
      phase_(random.between(0, 3)),
      eighths_(random.one_of({8, 8, 8, 8, 10, 12, 14, 14})),
      beyond_(random.one_of({-1, 0, 0, 0, 1, 1, 3})) {}

std::int64_t Growth::operator()(std::int64_t size, std::int64_t steps) const {
  constexpr std::int64_t kMostDoublings = 24;
  const auto doublings = std::min(((rate_ * steps) + phase_) / 4, kMostDoublings);
  const std::uint64_t grown = static_cast<std::uint64_t>(size)
                              << static_cast<std::uint64_t>(doublings);
  if (doublings == 0 || grown < 8) return static_cast<std::int64_t>(grown);
  return (static_cast<std::int64_t>(std::bit_floor(grown)) / 8 * eighths_) + beyond_;
}

}  // namespace layoutcheck
