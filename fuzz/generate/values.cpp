#include "fuzz/generate/values.h"

#include <array>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/layouts.h"

namespace layoutcheck {
namespace {

std::int64_t draw_integer(Random& random) {
  if (random.percent(55)) return random.between(-3, 100);
  const std::int64_t edge = wrapping_multiply(
      std::int64_t{1} << random.one_of({6, 7, 10, 14, 15, 23, 30, 31, 52, 62}), 2);
  const std::int64_t sign = random.one_of({1, 1, -1});
  return wrapping_add(wrapping_multiply(edge, sign), random.between(-2, 2));
}

// The limits of each float type, its smallest steps, and ties that only rounding to even gets
// right.
double draw_real(Random& random) {
  constexpr std::array kEdges{0.0,
                              0.1,
                              0.5,
                              1.0,
                              2.5,
                              2049.0,
                              2051.0,
                              257.0,
                              259.0,
                              65504.0,
                              65519.0,
                              65520.0,
                              0x1p-14,
                              0x1p-24,
                              0x1p-25,
                              0x1.8p-24,
                              0x1p-133,
                              0x1p-149,
                              0x1p-1074,
                              0x1.002000001p0,
                              0x1.FEp127,
                              0x1.FFp127,
                              0x1.FFFFFEp127,
                              0x1p128,
                              0x1p63,
                              1e300};
  const double real = random.percent(70) ? random.pick(kEdges)
                                         : static_cast<double>(random.below(1U << 30U)) / 0x1p18;
  return random.percent(30) ? -real : real;
}

}  // namespace

ScalarType draw_dtype(Random& random, Profile profile) {
  // ExecuTorch has rules on the dtypes without values. To PyTorch they are only item sizes.
  return random.percent(profile == Profile::PyTorch ? 97 : 85) ? random.pick(kValueTypes)
                                                               : random.pick(kAll<ScalarType>);
}

void draw_value_arguments(Random& random, Case& test) {
  if (test.op == Op::FromValues) {
    test.source_dtype = random.pick(kValueTypes);
    if (random.percent(30)) test.dtype = test.source_dtype;
    const std::int64_t error = random.percent(10) ? draw_error(random) : 0;
    test.count = std::clamp<std::int64_t>(wrapping_add(rough_numel(test.sizes), error), 0,
                                          std::int64_t{1} << 59U);
  } else if (test.op == Op::Full) {
    const bool is_real = random.percent(is_floating(test.dtype_or_default()) ? 70 : 8);
    test.value = is_real ? Scalar(draw_real(random)) : Scalar(draw_integer(random));
  } else if (test.op == Op::Randint) {
    test.low = random.percent(40) ? 0 : draw_integer(random);
    test.high = random.percent(60) ? wrapping_add(test.low, random.one_of({0, 1, 1, 2, 2, 3, 10}))
                                   : draw_integer(random);
  } else if (is_random(test.op) && random.percent(80)) {
    test.dtype = random.pick(
        std::array{ScalarType::Half, ScalarType::BFloat16, ScalarType::Float, ScalarType::Double});
  }
}

}  // namespace layoutcheck
