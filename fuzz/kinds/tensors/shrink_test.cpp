#include "fuzz/kinds/tensors/shrink.h"

#include <algorithm>

#include "fuzz/generate/generator.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

Case shrunk(const Case& test, const auto& still_fails) {
  return shrink_case(test, {[&](const AnyCase& any) { return still_fails(std::get<Case>(any)); }});
}

TEST(Shrink, DropsEverythingButTheCauseAndLowersItToTheThreshold) {
  const Case large{.profile = Profile::Aten,
                   .op = Op::View,
                   .sizes = {3, 70000, 5},
                   .strides = {9, 8, 7},
                   .dtype = ScalarType::Half,
                   .storage_offset = 4,
                   .then = {{.op = StepOp::Clone}, {.op = StepOp::Alias}}};
  const auto has_large_size = [](const Case& test) {
    return std::ranges::any_of(test.sizes, [](std::int64_t size) { return size >= 1234; });
  };
  EXPECT_EQ(dump(shrunk(large, has_large_size)), dump(Case{.sizes = {1234}}));
}

TEST(Shrink, TriesOnlyWellFormedCasesAndEndsAtAFixedPoint) {
  const Generator generator(1);
  for (std::uint64_t index = 0; index < 200; ++index) {
    const Case start = generator.make(index);
    const auto fails = [&](const Case& test) {
      EXPECT_FALSE(find_flaw(test)) << dump(test);
      return test.op == start.op && test.then.size() == start.then.size();
    };
    const Case once = shrunk(start, fails);
    EXPECT_TRUE(fails(once));
    EXPECT_EQ(dump(shrunk(once, fails)), dump(once));
  }
}

}  // namespace
}  // namespace layoutcheck
