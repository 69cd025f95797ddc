#include "layoutcheck/model/dims.h"

#include <random>

#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

TEST(Dims, ActsAsAVectorOnBothSidesOfItsLocalCapacity) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  Dims dims;
  std::vector<std::int64_t> model;
  for (int round = 0; round < 2000; ++round) {
    const std::size_t place = random() % (model.size() + 1);
    if (place < model.size() && random() % 36 < model.size()) {
      dims.erase(place);
      model.erase(model.begin() + static_cast<std::ptrdiff_t>(place));
    } else {
      dims.insert(place, round);
      model.insert(model.begin() + static_cast<std::ptrdiff_t>(place), round);
    }
    Dims copy = dims;
    dims = std::move(copy);
    ASSERT_TRUE(std::ranges::equal(dims, model));
  }
}

}  // namespace
}  // namespace layoutcheck
