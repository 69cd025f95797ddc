#include "fuzz/planted/hunt.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck::planted {
namespace {

// The benchmark holds twenty seeds to the same bar.
TEST(PlantedBugs, AreEachFoundWithinTheBudgetAndShrinkToFewDims) {
  std::size_t planted = 0;
  for (const Kind& kind : all_kinds()) {
    for (const Bug& bug : kind.bugs) {
      ++planted;
      const auto caught = hunt(bug, random_cases(Generator(1), kBudget));
      ASSERT_TRUE(caught) << bug.name;
      const Case& shrunk = caught.value().shrunk;
      EXPECT_LE(shrunk.sizes.size(), bug.most_dims) << bug.name << to_json(shrunk);
    }
  }
  EXPECT_GE(planted, 30U);
}

TEST(PlantedBugs, WithNoBugNeitherSourceFindsOne) {
  EXPECT_FALSE(hunt({}, random_cases(Generator(1), 5000)));
  EXPECT_FALSE(hunt({}, uniform_cases(1, 5000)));
}

}  // namespace
}  // namespace layoutcheck::planted
