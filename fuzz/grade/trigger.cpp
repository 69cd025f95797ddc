#include "fuzz/grade/trigger.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// Past this, a number is there to reach some limit, and many others would do as well.
constexpr std::int64_t kLarge = 100;
constexpr std::size_t kHighRank = 6;

// 0, 1, or 2 for anything more.
std::int64_t largest_size(const Case& test) {
  std::int64_t largest = 0;
  for (const std::int64_t size : test.sizes) largest = std::max(largest, magnitude(size));
  return std::min<std::int64_t>(largest, 2);
}

}  // namespace

Trigger trigger_of(const Case& test) {
  Trigger trigger{.rank = static_cast<std::uint8_t>(std::min(test.sizes.size(), kHighRank)),
                  .has_layout = !test.dim_order.empty() || !test.strides.empty(),
                  .has_size1_stride = !test.strides.empty() && test.sizes.contains(1)};
  const auto is_large = [](std::int64_t number) { return magnitude(number) > kLarge; };
  trigger.has_large_number = std::ranges::any_of(test.sizes, is_large) ||
                             std::ranges::any_of(test.strides, is_large) ||
                             is_large(test.storage_offset);
  return trigger;
}

bool shows_same_bug(const Case& known, const Case& shrunk) {
  const Trigger needed = trigger_of(known);
  const Trigger given = trigger_of(shrunk);
  // Steps can make any tensor from any other, so the op's own says little.
  if (!known.then.empty() || !shrunk.then.empty()) {
    const bool is_bare = shrunk.then.size() == 1 && !given.has_layout &&
                         largest_size(shrunk) == 0 &&
                         shrunk.then[0] == Step{.op = shrunk.then[0].op};
    return !is_bare || known.sizes == shrunk.sizes;
  }
  if (needed.has_large_number || given.has_large_number) {
    return needed.has_large_number == given.has_large_number ||
           (needed.has_layout && given.has_layout);
  }
  if (needed.has_layout != given.has_layout) return false;
  if (given.has_layout) return largest_size(shrunk) >= largest_size(known);
  return known.sizes == shrunk.sizes && (shrunk.dtype || !known.dtype);
}

}  // namespace layoutcheck
