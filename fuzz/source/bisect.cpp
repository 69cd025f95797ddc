#include "fuzz/source/bisect.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

namespace layoutcheck {

std::size_t find_first_failing(std::size_t first, std::size_t last,
                               std::span<const std::size_t> suspects,
                               const std::function<CutResult(std::size_t)>& try_cut) {
  // Past this, unclear cuts are so common that the fault is likely theirs too.
  constexpr std::size_t kMostUnclear = 8;
  std::set<std::size_t> unclear;
  const auto open_among = [&](const auto& cuts) {
    std::vector<std::size_t> open;
    for (const std::size_t cut : cuts) {
      if (cut >= first && cut < last && !unclear.contains(cut)) open.push_back(cut);
    }
    return open;
  };
  for (bool may_guess = true;;) {
    const std::vector<std::size_t> open = open_among(std::views::iota(first, last));
    if (open.empty()) return std::ranges::contains(suspects, last) ? last : first;
    const std::vector<std::size_t> likely = open_among(suspects);
    std::size_t cut = open[(open.size() - 1) / 2];
    if (!likely.empty()) {
      cut = likely[(likely.size() - 1) / 2];
    } else if (may_guess && std::ranges::contains(suspects, last)) {
      cut = open.back();  // If this is right, the suspect is the one.
      may_guess = false;
    }
    const CutResult result = try_cut(cut);
    if (result == CutResult::Right) {
      first = cut + 1;
    } else if (result == CutResult::Fails || unclear.size() >= kMostUnclear) {
      last = cut;
    } else {
      unclear.insert(cut);
    }
  }
}

}  // namespace layoutcheck
