#pragma once

#include <cstdint>

#include "fuzz/generate/random.h"

namespace layoutcheck {

/// How one size of a call grows. Code has thresholds at powers of two, and models have sizes such
/// as 224 and 768, so a grown size is mostly one of those, or next to one.
class Growth {
 public:
  /// The size doubles `rate` times in four steps.
  Growth(Random& random, std::int64_t rate);

  std::int64_t operator()(std::int64_t size, std::int64_t steps) const;

 private:
  std::int64_t rate_;
  std::int64_t phase_;  // Keeps the sizes of a call from all doubling at the same step.
  std::int64_t eighths_;
  std::int64_t beyond_;
};

}  // namespace layoutcheck
