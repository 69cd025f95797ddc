#include <unistd.h>

#include <set>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/planted/hunt.h"
#include "fuzz/planted/kernel_bugs.h"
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
      EXPECT_LE(shrunk.sizes.size(), bug.most_dims) << bug.name << dump(shrunk);
    }
  }
  EXPECT_GE(planted, 30U);
}

// LAYOUTCHECK_TEST_CASES makes it longer.
TEST(PlantedBugs, PassTheirOwnBaselineOnAnotherSeed) {
  const char* const setting = std::getenv("LAYOUTCHECK_TEST_CASES");
  const std::uint64_t cases = setting != nullptr ? std::stoull(setting) : 2000;
  const auto folder = std::filesystem::path(testing::TempDir()) / fmt::format("known-{}", getpid());
  std::uint64_t known_cases = 0;
  for (const Kind& kind : all_kinds()) {
    for (const Bug& bug : kind.bugs) {
      std::set<std::string> saved;
      for (const Finding& finding : findings_of(bug, random_cases(Generator(1), cases), folder)) {
        saved.insert(finding.signature);
      }
      // A short run misses some of a bug's ways to fail, so the second may find a new signature.
      for (const Finding& finding : findings_of(bug, random_cases(Generator(2), cases), folder)) {
        if (finding.is_known) known_cases += finding.count;
        EXPECT_FALSE(finding.is_regression) << bug.name << ' ' << dump(finding.case_run.test);
        EXPECT_EQ(finding.is_known, saved.contains(finding.signature)) << bug.name;
      }
      std::filesystem::remove_all(folder);
    }
  }
  EXPECT_GT(known_cases, 200U);
}

TEST(PlantedBugs, WithNoBugNeitherSourceFindsOne) {
  EXPECT_FALSE(hunt({}, random_cases(Generator(1), 5000)));
  EXPECT_FALSE(hunt({}, uniform_cases(1, 5000)));
}

TEST(PlantedKernels, EachBugIsFoundWithItsSymptomAndShrunk) {
  int planted = 0;
  for (const Kernel& kernel : all_kernels()) {
    if (!kernel.symptom) continue;
    ++planted;
    const KernelHunt result = hunt(kernel, 1, kBudget);
    ASSERT_EQ(result.findings.size(), 1U) << kernel.name;
    EXPECT_EQ(result.findings[0].failure.symptom, kernel.symptom) << kernel.name;
    EXPECT_LE(rough_numel(result.findings[0].case_run.call().tensors[0].sizes), 32) << kernel.name;
  }
  EXPECT_EQ(planted, 8);
}

TEST(PlantedKernels, ACorrectOneHasNoFindingInWhateverOrderItSums) {
  for (const Kernel& kernel : all_kernels()) {
    if (kernel.symptom) continue;
    const KernelHunt result = hunt(kernel, 1, 30'000);
    for (const Finding& finding : result.findings) {
      ADD_FAILURE() << dump(to_saved_case(finding)) << finding.case_run.actual.message;
    }
    EXPECT_GT(result.compared, 500U) << kernel.name;
    EXPECT_EQ(result.rounded_differently > 50, kernel.name == "sums-in-memory-order")
        << result.rounded_differently;
  }
}

}  // namespace
}  // namespace layoutcheck::planted
