#include "fuzz/source/bisect.h"

#include <bit>
#include <set>
#include <vector>

#include "fuzz/generate/random.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

TEST(Bisect, FindsTheFirstFailureWhateverIsSuspectedOrUnclear) {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    Random random(seed, 0);
    const std::size_t last = random.below(700);
    const std::size_t culprit = random.below(last + 1);
    std::set<std::size_t> suspects;
    std::set<std::size_t> unclear;
    for (std::size_t i = random.below(6); i > 0; --i) suspects.insert(random.below(last + 1));
    for (std::size_t i = random.below(6); i > 0; --i) unclear.insert(random.below(last + 1));
    unclear.erase(culprit - 1);
    unclear.erase(culprit);
    std::set<std::size_t> tried;
    const auto try_cut = [&](std::size_t cut) {
      EXPECT_TRUE(tried.insert(cut).second && cut < last) << seed;
      if (unclear.contains(cut)) return CutResult::Unclear;
      return cut < culprit ? CutResult::Right : CutResult::Fails;
    };
    ASSERT_EQ(find_first_failing(0, last, std::vector(suspects.begin(), suspects.end()), try_cut),
              culprit)
        << seed;
    ASSERT_LE(tried.size(), std::bit_width(last) + unclear.size() + 4) << seed;
  }
}

TEST(Bisect, ARightSuspicionTakesFewTries) {
  const std::vector<std::size_t> suspects{300, 380, 450, 520, 600};
  for (const std::size_t culprit : suspects) {
    int tries = 0;
    const auto try_cut = [&](std::size_t cut) {
      ++tries;
      return cut < culprit ? CutResult::Right : CutResult::Fails;
    };
    EXPECT_EQ(find_first_failing(0, 700, suspects, try_cut), culprit);
    EXPECT_LE(tries, 4);
  }
}

}  // namespace
}  // namespace layoutcheck
