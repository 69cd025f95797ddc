#include "layoutcheck/formats/wire_reader.h"

#include "fuzz/generate/generator.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

// Whether it took the line.
bool agrees_on(const std::string& line) {
  Case test;
  DataUse data{};
  Outcome outcome;
  if (read_wire_outcome(line, outcome)) {
    EXPECT_TRUE(parse_outcome(line) == outcome) << line;
    return true;
  }
  if (!read_wire_case(line, test, data)) return false;
  const auto saved = parse_case(line);
  EXPECT_TRUE(saved && saved->test == test && saved->data.value_or(DataUse::Digest) == data)
      << line;
  return true;
}

TEST(WireReader, TakesNearlyAllThatIsWrittenAndAgreesWithTheFullReaderEvenOnDamagedLines) {
  constexpr std::string_view kDamage = R"(01-.e ,:"\[]{}x)";
  const Generator generator(1);
  CoreTarget core;
  Random random(1, 0);
  int taken = 0;
  for (std::uint64_t index = 0; index < 3000; ++index) {
    const Case test = generator.make(index);
    for (std::string line : {to_json(test), to_json(core.run_one(test, DataUse::None))}) {
      taken += agrees_on(line) ? 1 : 0;
      const std::size_t place = random.below(line.size());
      const std::size_t removed = random.below(2);
      agrees_on(line.replace(place, removed, 1, random.pick(kDamage)));
    }
  }
  EXPECT_GT(taken, 5800);
}

}  // namespace
}  // namespace layoutcheck
