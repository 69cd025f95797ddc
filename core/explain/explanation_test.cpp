#include "layoutcheck/explain/explanation.h"

#include <algorithm>

#include "fuzz/generate/generator.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

std::string traits_of(const Dims& sizes, const Dims& strides) {
  return fmt::to_string(
      fmt::join(anatomy_of({.sizes = sizes, .strides = strides}).value().traits, " "));
}

TEST(Anatomy, NamesEachKindOfLayout) {
  EXPECT_EQ(traits_of({2, 3}, {3, 1}), "row-major");
  EXPECT_EQ(traits_of({2, 3, 4, 5}, {60, 1, 15, 3}), "channels-last");
  EXPECT_EQ(traits_of({2, 3, 1, 1}, {3, 1, 3, 3}), "row-major channels-last");
  EXPECT_EQ(traits_of({2, 3}, {1, 2}), "permuted");
  EXPECT_EQ(traits_of({2, 3}, {4, 1}), "row-major gapped");
  EXPECT_EQ(traits_of({2, 3}, {0, 1}), "row-major broadcast");
  EXPECT_EQ(traits_of({2, 3}, {2, 1}), "row-major overlapping");
  EXPECT_EQ(traits_of({2, 3}, {3, -1}), "row-major reversed");
}

TEST(Anatomy, TheMapPutsEachElementAtItsOffset) {
  const Case test{.sizes = {2, 2}, .strides = {1, 3}};
  const std::vector<std::vector<Dims>> expected{{{0, 0}}, {{1, 0}}, {}, {{0, 1}}, {{1, 1}}};
  EXPECT_EQ(map_memory(test, anatomy_of(test).value()).value().positions, expected);
}

TEST(Explain, BlamesTheBroadcastDimAndNotTheFirstMismatch) {
  const Explanation explanation = explain({.sizes = {3, 5}, .strides = {1, 0}});
  EXPECT_EQ(explanation.faulty_dim, 1);
  EXPECT_TRUE(explanation.cause.contains("broadcast"));
}

TEST(Explain, WarnsOnlyOfALayoutThatFailsOn32Bits) {
  EXPECT_TRUE(explain({.sizes = {3, 40000, 40000}}).warnings.at(0).contains("32 bits"));
  EXPECT_TRUE(explain({.sizes = {3, 400, 400}}).warnings.empty());
}

TEST(Fixes, ATieNeedsAnOrderAndNoCopy) {
  const Fix fix = explain({.sizes = {0, 2, 3}, .strides = {3, 3, 1}}).fixes.at(0);
  EXPECT_EQ(fix.fixed.dim_order, (Dims{1, 0, 2}));
  EXPECT_FALSE(fix.copies);
}

TEST(Fixes, GapsNeedACopy) {
  const Fix fix = explain({.sizes = {2, 3}, .strides = {5, 1}}).fixes.at(0);
  EXPECT_TRUE(fix.advice.contains(".contiguous()"));
  EXPECT_TRUE(fix.copies);
}

TEST(Fixes, ACopyPacksInTheOrderThatIsWanted) {
  const ModelTensor wanted{0, {1, 3, 2, 2}, {0, 2, 3, 1}};
  const Fix fix =
      explain({.sizes = {1, 3, 2, 2}, .strides = {24, 1, 12, 3}}, {.model_input = &wanted})
          .fixes.at(0);
  EXPECT_TRUE(fix.advice.contains("memory_format=torch.channels_last"));
  EXPECT_EQ(fix.fixed.dim_order, (Dims{0, 2, 3, 1}));
}

TEST(Fixes, ByteStridesAreDividedAndAStepOfTwoIsNotTakenForThem) {
  EXPECT_TRUE(explain({.sizes = {2, 3}, .strides = {6, 2}}).fixes.at(0).copies);
  EXPECT_EQ(explain({.sizes = {2, 3}, .strides = {24, 8}}).fixes.at(0).fixed.strides, (Dims{3, 1}));
}

TEST(Fixes, ALengthThatFitsAnotherDtypeSuggestsIt) {
  const Fix fix = explain({.op = Op::FromBytes, .sizes = {2, 3}, .buffer_bytes = 6}).fixes.at(0);
  EXPECT_EQ(fix.fixed.dtype, ScalarType::Byte);
  EXPECT_TRUE(fix.advice.contains("default to float32"));
}

TEST(Fixes, EachSuggestionForARandomFailingCaseIsThenAccepted) {
  const Generator generator(
      1, {.ops = {Op::Validate, Op::FromBlob, Op::Empty, Op::FromBytes, Op::View}, .steps = {}});
  CoreTarget core;
  int refused = 0;
  int mended = 0;
  for (std::uint64_t index = 0; index < 10'000; ++index) {
    const Case test = generator.make(index);
    const Explanation explanation = explain(test);
    const bool is_refused = core.run_one(test, DataUse::None).verdict == Verdict::Reject;
    ASSERT_EQ(is_refused, !explanation.cause.empty()) << dump(test);
    refused += is_refused ? 1 : 0;
    mended += is_refused && !explanation.fixes.empty() ? 1 : 0;
    for (const Fix& fix : explanation.fixes) {
      ASSERT_EQ(core.run_one(fix.fixed, DataUse::None).verdict, Verdict::Accept)
          << dump(test) << ": " << fix.advice;
    }
  }
  EXPECT_GT(mended, refused / 2);
}

}  // namespace
}  // namespace layoutcheck
