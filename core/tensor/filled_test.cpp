#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

using enum ScalarType;

TEST(Filled, ConstantsFillEveryElement) {
  EXPECT_EQ(elements_of(*must(zeros({3}))), Floats(3, 0));
  EXPECT_EQ(elements_of(*must(ones({3}))), Floats(3, 1));
  EXPECT_EQ(elements_of(*must(full({3}, 2.5))), Floats(3, 2.5));
  EXPECT_EQ(elements_of<int>(*must(scalar_tensor(-4, Int))), std::vector{-4});
}

TEST(Filled, NoBytesMeansNullData) {
  EXPECT_EQ(must(empty({2, 0}))->data_ptr(), nullptr);
  EXPECT_NE(must(empty({2, 1}))->data_ptr(), nullptr);
}

TEST(Filled, StridedFormsTakeDenseStridesOnly) {
  const auto all_with = [](const Dims& strides) {
    return std::array{empty_strided({2, 3}, strides), full_strided({2, 3}, strides, 1),
                      rand_strided({2, 3}, strides), randn_strided({2, 3}, strides),
                      randint_strided(0, 9, {2, 3}, strides)};
  };
  for (const auto& tensor : all_with({1, 2})) EXPECT_EQ(must(tensor)->dim_order(), (Dims{1, 0}));
  for (const auto& tensor : all_with({4, 1})) EXPECT_EQ(verdict(tensor), "stride-mismatch");
}

TEST(Filled, LikeFormsTakeTheLayoutAndDtype) {
  const auto other = must(make_tensor_ptr({0, 2, 3}, nullptr, {1, 0, 2}, {}, Double));
  for (const auto& tensor :
       {empty_like(other), zeros_like(other), ones_like(other), full_like(other, 2),
        rand_like(other), randn_like(other), randint_like(other, 0, 5)}) {
    EXPECT_EQ(must(tensor)->layout(), other->layout());
    EXPECT_EQ(must(tensor)->dtype(), Double);
  }
  EXPECT_EQ(elements_of<int>(*must(ones_like(must(zeros({2})), Int))), (std::vector{1, 1}));
  EXPECT_EQ(verdict(zeros_like(nullptr)), "undefined-tensor");
}

TEST(Filled, AValueThatTheDtypeCannotHoldIsRefused) {
  EXPECT_EQ(verdict(full({2}, 256, Byte)), "value-range");
  EXPECT_EQ(verdict(full({2}, 1e300, Float)), "value-range");
  EXPECT_EQ(verdict(full({2}, std::nan(""), Int)), "cast-not-allowed");
  EXPECT_EQ(verdict(randint(3, 3, {2})), "value-range");
}

TEST(Filled, FloatsTakeInfinityAndNan) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(*must(scalar_tensor(infinity))->data_ptr<float>(), infinity);
  EXPECT_TRUE(std::isnan(*must(scalar_tensor(std::nan("")))->data_ptr<float>()));
}

TEST(Random, ASeedRepeatsTheValues) {
  manual_seed(5);
  const Floats first = elements_of(*must(rand({8})));
  EXPECT_NE(elements_of(*must(rand({8}))), first);
  manual_seed(5);
  EXPECT_EQ(elements_of(*must(rand({8}))), first);
}

TEST(Random, UniformNeverRoundsUpToOneInAShortFloat) {
  manual_seed(1);
  const auto values = elements_of(*must(clone_tensor_ptr(must(rand({20'000}, BFloat16)), Float)));
  EXPECT_GT(std::ranges::max(values), 0.99F);
  EXPECT_LT(std::ranges::max(values), 1.0F);
}

TEST(Random, NormalHasUnitVariance) {
  manual_seed(1);
  const Floats values = elements_of(*must(randn({20'000})));
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / 20'000, 0, 0.05);
  EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / 20'000, 1,
              0.05);
}

TEST(Random, IntegersCoverTheHalfOpenRange) {
  manual_seed(1);
  const auto values = elements_of<int>(*must(randint(-1, 2, {200})));
  EXPECT_EQ(std::set(values.begin(), values.end()), (std::set{-1, 0, 1}));
}

}  // namespace
}  // namespace layoutcheck
