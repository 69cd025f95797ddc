#include "fuzz/compare/numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "fuzz/generate/random.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using Floats = std::vector<float>;

constexpr std::array kEpsilons{0x1p-23, 0x1p-10, 0x1p-7};
constexpr std::array kScales{1e-30F, 1e-6F, 1.0F, 1e20F};

Deviation deviation_of(const Floats& actual, const Floats& expected, const Tolerance& tolerance) {
  return compare_numbers(ScalarType::Float, std::as_bytes(std::span(actual)),
                         std::as_bytes(std::span(expected)), tolerance);
}

// From 1 to 2 times `scale`, with either sign.
Floats random_floats(Random& random, float scale) {
  Floats numbers(random.between(2, 200));
  for (float& number : numbers) {
    number = scale * static_cast<float>(random.between(1024, 2047)) /
             (random.percent(50) ? 1024.0F : -1024.0F);
  }
  return numbers;
}

TEST(CompareNumbers, NoScaleLengthOfSumOrHugeNeighbourExcusesATenth) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed, 0);
    Floats expected = random_floats(random, kScales[random.below(4)]);
    if (random.percent(50)) expected[0] *= 1e9F;
    Floats actual = expected;
    for (float& number : std::span(actual).subspan(1)) number *= 1.1F;
    const Tolerance tolerance{.epsilon = kEpsilons[seed % 3],
                              .terms = random.one_of({1, 224, 1 << 30})};
    ASSERT_EQ(deviation_of(actual, expected, tolerance).distance, Distance::Far) << seed;
  }
}

TEST(CompareNumbers, ARoundingErrorIsFarOnlyWhereNothingRounds) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed, 1);
    const Floats expected = random_floats(random, kScales[random.below(4)]);
    Floats actual = expected;
    const std::size_t place = random.below(actual.size());
    actual[place] = std::nextafter(actual[place], 0.0F);
    ASSERT_EQ(deviation_of(actual, expected, {.epsilon = kEpsilons[seed % 3]}).distance,
              Distance::Close)
        << seed;
    const Deviation exact = deviation_of(actual, expected, {});
    ASSERT_EQ(exact.distance, Distance::Far) << seed;
    ASSERT_EQ(exact.number, place) << seed;
  }
}

TEST(CompareNumbers, NearNumbersInAnotherOrderAreNotClose) {
  Floats expected(20);
  std::ranges::generate(expected, [next = 1e6F]() mutable { return next++; });
  const Floats reversed(expected.rbegin(), expected.rend());
  EXPECT_EQ(deviation_of(reversed, expected, {.epsilon = 0x1p-23}).distance, Distance::Suspect);
}

TEST(CompareNumbers, NotANumberEqualsOnlyItself) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const Tolerance tolerance{.epsilon = 0x1p-7, .terms = 1000};
  EXPECT_EQ(deviation_of({-kNan, 1}, {kNan, 1}, tolerance).distance, Distance::Close);
  EXPECT_EQ(deviation_of({kNan, 1}, {2, 1}, tolerance).distance, Distance::Far);
  EXPECT_EQ(deviation_of({2, 1}, {kNan, 1}, tolerance).distance, Distance::Far);
}

TEST(CompareNumbers, TheLargestIntegersAreToldApart) {
  const std::array actual{INT64_MAX};
  const std::array expected{INT64_MAX - 1};
  EXPECT_EQ(compare_numbers(ScalarType::Long, std::as_bytes(std::span(actual)),
                            std::as_bytes(std::span(expected)), {})
                .distance,
            Distance::Far);
}

TEST(CompareNumbers, ALargeSumThatMovesByAWholeNumberStillHasMeaning) {
  const auto packed = [](const float& number) { return std::as_bytes(std::span(&number, 1)); };
  const float expected = 200'000;
  const float moved = 200'001;
  const auto distance_of = [&](const float& actual, const float& nudged) {
    return compare_numbers(ScalarType::Float, packed(actual), packed(expected),
                           {.epsilon = 0x1p-23}, std::array{packed(nudged)})
        .distance;
  };
  EXPECT_EQ(distance_of(210'000, moved), Distance::Far);
  EXPECT_EQ(distance_of(9e6, 100'000), Distance::Sensitive);
}

}  // namespace
}  // namespace layoutcheck
