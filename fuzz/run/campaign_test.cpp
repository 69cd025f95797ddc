#include "fuzz/run/campaign.h"

#include <csignal>

#include "fuzz/kinds/tensors/reference_checker.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

// Wrongly accepts rank 17, and dies on one size.
class Mortal final : public CoreTarget {
 protected:
  void validate(const Case& test, Outcome& outcome) override {
    if (test.sizes == Dims{20'005}) std::raise(SIGKILL);
    CoreTarget::validate(test, outcome);
    if (outcome.reason == Reason::RankLimit) outcome = {.verdict = Verdict::Accept};
  }
};

TEST(Campaign, AWorkerThatDiesIsReportedWithItsCaseAndLosesNoSavedFinding) {
  const auto folder = std::filesystem::path(testing::TempDir()) / fmt::format("found-{}", getpid());
  const auto make_checker = [] {
    return std::make_unique<ReferenceChecker>(std::make_shared<Mortal>());
  };
  const CaseSource source{30'000, [](std::uint64_t index, AnyCase& test) {
                            hold<Case>(test).sizes = index == 5
                                                         ? Dims::iota(17)
                                                         : Dims{static_cast<std::int64_t>(index)};
                          }};
  const auto checker = make_checker();
  FindingBook book(*checker, folder);
  Campaign(*checker, book).run_in_workers(source, 1, make_checker);

  const auto& findings = book.findings();
  const auto death = std::ranges::find(findings, "worker-crash", &Finding::signature);
  ASSERT_NE(death, findings.end());
  EXPECT_EQ(death->case_run.tensor_case().sizes, Dims{20'005});
  EXPECT_TRUE(std::filesystem::exists(folder / "worker-crash.json"));
  EXPECT_TRUE(std::filesystem::exists(folder / "validate-accepts-rank-limit.json"));
  std::filesystem::remove_all(folder);
}

TEST(Shard, ThePartsHaveNoOverlapAndNoGap) {
  const auto make = [](std::uint64_t index, AnyCase& test) {
    hold<Case>(test).count = static_cast<std::int64_t>(index);
  };
  for (const std::uint64_t group_size : {1, 4}) {
    for (const std::uint64_t count : {1, 3, 4, 10, 13}) {
      Dims seen;
      for (std::uint64_t number = 1; number <= count; ++number) {
        const CaseSource part = shard_of({10, make, group_size}, {number, count});
        AnyCase test;
        for (std::uint64_t index = 0; index < part.size; ++index) {
          part.make(index, test);
          seen.push_back(std::get<Case>(test).count);
        }
      }
      std::ranges::sort(seen);
      EXPECT_EQ(seen, Dims::iota(10));
    }
  }
}

}  // namespace
}  // namespace layoutcheck
