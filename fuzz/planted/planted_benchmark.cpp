// Prints how many cases each planted bug takes to find, as a Markdown table. Fails if our generator
// misses one, or its case does not shrink. With --ours, leaves out the slow baseline.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "fuzz/planted/hunt.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck::planted {
namespace {

constexpr std::uint64_t kSeeds = 20;

struct Score {
  std::vector<std::uint64_t> cases;  // In order. A miss is past the budget.
  Case largest;

  std::string cells() const {
    const auto cell = [](std::uint64_t count) {
      return count > kBudget ? "missed" : fmt::format("{}", fmt::group_digits(count));
    };
    return fmt::format("{} | {}", cell(cases[kSeeds / 2]), cell(cases.back()));
  }
};

template <class Source>
Score score(const Bug& bug, const Source& source_for) {
  Score result;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const auto caught = hunt(bug, source_for(seed));
    result.cases.push_back(caught ? caught->cases : kBudget + 1);
    if (caught && caught->shrunk.sizes.size() > result.largest.sizes.size()) {
      result.largest = caught->shrunk;
    }
  }
  std::ranges::sort(result.cases);
  return result;
}

bool print_table(bool with_baseline) {
  bool passed = true;
  fmt::print(
      "| bug | median | worst | shrunk rank | uniform: median | worst "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const Kind& kind : all_kinds()) {
    fmt::print("| **{}** | | | | | |\n", kind.name);
    for (const Bug& bug : kind.bugs) {
      const Score ours =
          score(bug, [](std::uint64_t seed) { return random_cases(Generator(seed), kBudget); });
      const auto uniform = [](std::uint64_t seed) { return uniform_cases(seed, kBudget); };
      fmt::print("| {} | {} | {} | {} |\n", bug.name, ours.cells(), ours.largest.sizes.size(),
                 with_baseline ? score(bug, uniform).cells() : "|");
      std::fflush(stdout);
      if (ours.cases.back() <= kBudget && ours.largest.sizes.size() <= bug.most_dims) continue;
      fmt::print(stderr, "{} falls short; its largest case is {}\n", bug.name, dump(ours.largest));
      passed = false;
    }
  }
  return passed;
}

}  // namespace
}  // namespace layoutcheck::planted

int main(int argc, char** argv) {
  const bool only_ours = argc > 1 && std::string_view(argv[1]) == "--ours";
  return layoutcheck::planted::print_table(!only_ours) ? 0 : 1;
}
