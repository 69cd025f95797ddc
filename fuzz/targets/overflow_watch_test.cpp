#include "fuzz/targets/overflow_watch.h"

#include <gtest/gtest.h>

#include <limits>

namespace layoutcheck {
namespace {

template <class Integer>
std::uint64_t overflows_in_a_square() {
  const std::uint64_t before = signed_overflow_count();
  volatile Integer number = std::numeric_limits<Integer>::max();
  number = number * number;
  return signed_overflow_count() - before;
}

TEST(OverflowWatch, CountsSignedOverflowAndNotUnsigned) {
  EXPECT_EQ(overflows_in_a_square<std::int64_t>(), 1U);
  EXPECT_EQ(overflows_in_a_square<std::uint64_t>(), 0U);
}

}  // namespace
}  // namespace layoutcheck
