#include "fuzz/generate/generator.h"

#include <set>

#include "fuzz/generate/mutator.h"
#include "fuzz/generate/sweep.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/model/outcome.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

TEST(Generator, ACaseDependsOnlyOnTheSeedAndItsIndex) {
  const Generator generator(7);
  Case reused;
  for (std::uint64_t index = 2000; index-- > 0;) {
    generator.make(index, reused);
    ASSERT_TRUE(reused == Generator(7).make(index)) << index;
  }
  EXPECT_NE(dump(generator.make(0)), dump(Generator(8).make(0)));
}

// Any compiler and platform must give this number. Update it when the generator changes on purpose.
TEST(Generator, MakesTheSameCasesEverywhere) {
  const Generator generator(1);
  Digester digest;
  for (std::uint64_t index = 0; index < 10'000; ++index) {
    for (const char letter : dump(generator.make(index))) digest.add(letter);
  }
  EXPECT_EQ(std::to_underlying(digest.digest()), 1810737739933415057U);
}

TEST(Generator, AimsAtTheEdgesOfRankAndPutsZeroAndOneInEveryPosition) {
  const Generator generator(1);
  std::set<std::size_t> ranks;
  std::set<std::pair<std::size_t, std::int64_t>> placed;
  for (std::uint64_t index = 0; index < 150'000; ++index) {
    const Case test = generator.make(index);
    ASSERT_FALSE(find_flaw(test)) << dump(test);
    ASSERT_LE(test.then.size(), Generator::kMostSteps);
    ranks.insert(test.sizes.size());
    for (std::size_t dim = 0; dim < std::min(test.sizes.size(), kMaxRank); ++dim) {
      if (test.sizes[dim] == 0 || test.sizes[dim] == 1) placed.emplace(dim, test.sizes[dim]);
    }
  }
  EXPECT_TRUE(ranks.contains(0) && ranks.contains(16) && ranks.contains(17));
  EXPECT_EQ(placed.size(), 2 * kMaxRank);
}

TEST(Mutator, AlwaysGivesAnotherWellFormedCase) {
  Random random(1, 0);
  Case test;
  std::set<Op> ops;
  for (int round = 0; round < 5000; ++round) {
    const Case before = test;
    mutate(random, test, [](std::int64_t& value) { value = ~value; });
    ASSERT_TRUE(test != before && !find_flaw(test)) << dump(test);
    ops.insert(test.op);
  }
  EXPECT_EQ(ops.size(), kCountOf<Op>);
}

// The space, spelt out with plain loops.
std::set<std::string> every_case_of_rank_2(std::int64_t error) {
  std::set<std::string> cases;
  for (const Dims& sizes : {Dims{0, 0}, Dims{0, 3}, Dims{3, 0}, Dims{3, 3}}) {
    cases.insert(dump(Case{.sizes = sizes}));
    for (const Dims& order : {Dims{0, 1}, Dims{1, 0}}) {
      cases.insert(dump(Case{.sizes = sizes, .dim_order = order}));
      for (const Dims& added : {Dims{0, 0}, Dims{error, 0}, Dims{0, error}}) {
        Dims strides = added;
        strides[order[1]] += 1;
        strides[order[0]] += std::max<std::int64_t>(sizes[order[1]], 1);
        cases.insert(dump(Case{.sizes = sizes, .strides = strides}));
        cases.insert(dump(Case{.sizes = sizes, .dim_order = order, .strides = strides}));
      }
    }
  }
  return cases;
}

TEST(Sweep, HoldsEveryCaseOfItsSpace) {
  const Sweep sweep = Sweep::within({2, {0, 3}, {5}, {Profile::Portable}, {Op::Validate}}).value();
  std::set<std::string> swept;
  Case test;
  for (std::uint64_t index = 0; index < sweep.size(); ++index) {
    sweep.make(index, test);
    if (test.sizes.size() == 2) swept.insert(dump(test));
  }
  EXPECT_EQ(swept, every_case_of_rank_2(5));
}

TEST(Sweep, ASpaceTooLargeToCountIsRefused) { EXPECT_FALSE(Sweep::within({.max_rank = 16})); }

}  // namespace
}  // namespace layoutcheck
