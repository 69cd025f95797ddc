#include "layoutcheck/explain/model_input.h"

#include "layoutcheck/tensor/validate.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

InputFit fit(const Dims& sizes, const Dims& order, const ModelTensor& wanted,
             ScalarType dtype = ScalarType::Float) {
  return fit_input(must(validate_tensor_layout(sizes, order)), dtype, wanted);
}

TEST(ModelInput, ChannelsLastIntoRowMajorMisplacesTenOfTwelve) {
  const auto misplaced =
      fit({1, 3, 2, 2}, {0, 2, 3, 1}, {0, {1, 3, 2, 2}, {0, 1, 2, 3}}).misplaced.value();
  EXPECT_EQ(misplaced.count, 10);
  EXPECT_EQ(misplaced.first, (Dims{0, 0, 0, 1}));
  EXPECT_EQ(misplaced.gets, (Dims{0, 1, 0, 0}));
}

TEST(ModelInput, OrdersThatDifferOnlyOnSizeOneDimsAreTheSameMemory) {
  EXPECT_TRUE(fit({2, 1, 3, 3}, {0, 2, 3, 1}, {0, {2, 1, 3, 3}, {0, 1, 2, 3}}).problems.empty());
}

TEST(ModelInput, TheDtypeRankAndStaticSizesMustMatch) {
  const ModelTensor wanted{0, {2, 3}, {0, 1}};
  EXPECT_TRUE(fit({2, 3}, {}, wanted).problems.empty());
  EXPECT_EQ(fit({2, 3}, {}, wanted, ScalarType::Int).problems.size(), 1U);
  EXPECT_EQ(fit({6}, {}, wanted).problems.size(), 1U);
  EXPECT_EQ(fit({2, 2}, {}, wanted).problems.size(), 1U);
}

TEST(ModelInput, ADynamicInputMayBeSmallerThanItsBounds) {
  const ModelTensor wanted{0, {2, 8}, {0, 1}, ScalarType::Float, Dynamism::Bound};
  EXPECT_TRUE(fit({2, 5}, {}, wanted).problems.empty());
  EXPECT_EQ(fit({2, 9}, {}, wanted).problems.size(), 1U);
  EXPECT_TRUE(fit({4, 4}, {}, wanted).problems.empty());
  EXPECT_EQ(fit({4, 4}, {}, wanted).doubts.size(), 1U);
}

TEST(ModelInput, NhwcSizesFailAndAreMendedByAPermute) {
  const InputFit found = fit({1, 8, 6, 3}, {}, {0, {1, 3, 8, 6}, {0, 1, 2, 3}});
  EXPECT_FALSE(found.misplaced);
  EXPECT_TRUE(found.problems.at(0).contains(
      "NHWC sizes given to an NCHW model, which permute(0, 3, 1, 2)"));
}

}  // namespace
}  // namespace layoutcheck
