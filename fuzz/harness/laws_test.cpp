#include "fuzz/harness/laws.h"

#include <filesystem>
#include <fstream>

#include "fuzz/generate/generator.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

TEST(Laws, HoldOnRandomCases) {
  const Generator generator(1, {.profiles = {kAll<Profile>.begin(), kAll<Profile>.end()}});
  CoreTarget core;
  for (std::uint64_t index = 0; index < 30'000; ++index) {
    const Case test = generator.make(index);
    ASSERT_EQ(find_broken_law(core, test, 1 << 16), std::nullopt) << dump(test);
  }
}

TEST(Laws, HoldOnTheCorpus) {
  CoreTarget core;
  int cases = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(LAYOUTCHECK_SOURCE_DIR "/corpus")) {
    if (!entry.path().extension().string().starts_with(".json")) continue;
    std::ifstream file(entry.path());
    for (CaseReader reader(file); const auto saved = reader.next(); ++cases) {
      const auto* const test = std::get_if<Case>(&saved->value().test);
      if (test == nullptr) continue;
      ASSERT_EQ(find_broken_law(core, *test, 1 << 16), std::nullopt) << dump(**saved);
    }
  }
  EXPECT_GT(cases, 3000);
}

TEST(Laws, AreBrokenByStridesThatAreNotDense) {
  CoreTarget faulty([](Layout& layout, Profile profile) {
    const Status status = wrapped_strides(layout, profile);
    layout.strides[0] = -1;
    return status;
  });
  EXPECT_EQ(find_broken_law(faulty, {.op = Op::Empty, .sizes = {1}}, 64),
            "own-layout-does-not-rebuild");
}

}  // namespace
}  // namespace layoutcheck
