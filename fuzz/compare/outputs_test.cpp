#include "fuzz/compare/outputs.h"

#include <cmath>
#include <vector>

#include "fuzz/generate/random.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using Doubles = std::vector<double>;

double signed_unit(Random& random) {
  return static_cast<double>(random.between(-1000, 1000)) / 1000;
}

CallResult output_of(const Doubles& numbers, ScalarType dtype) {
  CallResult output{{std::ssize(numbers)}, dtype};
  pack_elements({.sizes = output.sizes, .dtype = dtype, .elements = numbers}, output.data);
  return output;
}

// A model whose every number has an error of up to `noise`, and may then be put on a grid.
struct NoisyModel {
  ScalarType dtype;
  double noise;
  double step = 0;

  CallResult run(Doubles numbers, double share_of_noise, Random& random) const {
    for (double& number : numbers) {
      number += share_of_noise * noise * signed_unit(random);
      if (step > 0) number = step * std::round(number / step);
    }
    return output_of(numbers, dtype);
  }
};

TEST(CompareOutput, RoundingIsRightAndATenthOrOneMisplacedNumberIsNot) {
  constexpr std::array kModels{
      NoisyModel{ScalarType::Float, 1e-3}, NoisyModel{ScalarType::Half, 4e-3},
      NoisyModel{ScalarType::BFloat16, 1e-2}, NoisyModel{ScalarType::Float, 1e-2, 1.0 / 32}};
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed, 0);
    const NoisyModel& model = kModels[seed % kModels.size()];
    Doubles exact(random.between(100, 2000));
    for (double& number : exact) number = 2 * signed_unit(random);
    exact[0] = 1;
    exact[1] = -6e4;  // As in a mask.
    const CallResult expected = model.run(exact, 0, random);
    std::vector<CallResult> nudged(3);
    for (CallResult& draw : nudged) draw = model.run(exact, 1, random);
    const auto distance_of = [&](const Doubles& numbers) {
      return compare_output(model.run(numbers, 0.5, random), expected, nudged).distance;
    };
    ASSERT_LT(distance_of(exact), Distance::Far) << seed;
    Doubles scaled = exact;
    for (double& number : std::span(scaled).subspan(2)) number *= 1.1;
    ASSERT_EQ(distance_of(scaled), Distance::Far) << seed;
    exact[0] = 0;
    ASSERT_EQ(distance_of(exact), Distance::Far) << seed;
  }
}

TEST(CompareOutput, ALabelMayChangeOnlyIfRoundingChangesAsMany) {
  const Doubles labels(64, 1);
  const auto with_other = [&](std::size_t first, std::size_t count) {
    Doubles changed = labels;
    std::ranges::fill(std::span(changed).subspan(first, count), 2);
    return output_of(changed, ScalarType::Long);
  };
  const CallResult expected = with_other(0, 0);
  const std::vector nudged{with_other(0, 2)};
  EXPECT_EQ(compare_output(with_other(9, 1), expected, {&expected, 1}).distance, Distance::Far);
  EXPECT_EQ(compare_output(with_other(9, 1), expected, nudged).distance, Distance::Sensitive);
  EXPECT_EQ(compare_output(with_other(9, 3), expected, nudged).distance, Distance::Far);
}

TEST(CompareOutput, AnIntegerThatRoundingMovesMayStillBeWrong) {
  const auto counts = [](double first) { return output_of({first, 7}, ScalarType::Long); };
  const std::vector nudged{counts(101)};
  EXPECT_EQ(compare_output(counts(99), counts(100), nudged).distance, Distance::Sensitive);
  EXPECT_EQ(compare_output(counts(50), counts(100), nudged).distance, Distance::Far);
}

TEST(CompareOutput, AnInfinityMustHaveItsSign) {
  const CallResult expected = output_of({HUGE_VAL, 1}, ScalarType::Float);
  const CallResult actual = output_of({-HUGE_VAL, 1}, ScalarType::Float);
  EXPECT_EQ(compare_output(actual, expected, {&expected, 1}).distance, Distance::Far);
}

}  // namespace
}  // namespace layoutcheck
