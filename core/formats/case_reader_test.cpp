#include "layoutcheck/formats/case_reader.h"

#include <sstream>

#include "fuzz/generate/generator.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using Lines = std::vector<std::string>;

// The sizes of each case, and each error and warning, in the order met.
Lines read_all(const std::string& text) {
  Lines seen;
  std::istringstream input(text);
  CaseReader reader(input, [&](std::int64_t line, std::string_view warning) {
    seen.push_back(fmt::format("{}: {}", line, warning));
  });
  while (const auto next = reader.next()) {
    seen.push_back(*next ? fmt::format("{}", (*next)->tensor_case().sizes)
                         : fmt::format("{}: {}", next->error().line, next->error().cause));
  }
  return seen;
}

testing::AssertionResult is_refused(const std::string& text, std::string_view cause) {
  const auto saved = parse_case(text);
  if (saved) return testing::AssertionFailure() << "it was read as " << dump(*saved);
  if (saved.error().cause.contains(cause)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the cause is: " << saved.error().cause;
}

std::expected<Outcome, std::string> outcome_in(std::string_view line) {
  Outcome outcome;
  return parse_outcome(line, outcome).transform([&] { return outcome; });
}

TEST(CaseReader, TakesOneCaseAnArrayOrJsonLines) {
  EXPECT_EQ(read_all("{\n \"sizes\": [\n 1\n ]\n}"), Lines{"[1]"});
  EXPECT_EQ(read_all("[\n{\"sizes\": [1]},\n{\"sizes\": [2]}\n]"), (Lines{"[1]", "[2]"}));
  EXPECT_EQ(read_all("{\"sizes\": [1]}\n\n{\"sizes\": [2]}"), (Lines{"[1]", "[2]"}));
}

TEST(CaseReader, TakesAByteOrderMarkCommentsAndTrailingCommas) {
  EXPECT_EQ(read_all("\xEF\xBB\xBF// a {\r\n[{\"sizes\": [1, /* ] */ 2,],},]\r\n"),
            Lines{"[1, 2]"});
  EXPECT_EQ(parse_case(R"({"sizes": [], "name": "a,] // \" {"})").value().name, "a,] // \" {");
}

TEST(CaseReader, ABadLineDoesNotHideTheOthers) {
  for (const std::string bad : {R"({"sizes": [1,)", R"({"sizes": "1)", "{oops}", "oops", "{}"}) {
    const Lines seen = read_all("{\"sizes\": [1]}\n" + bad + "\n{\"sizes\": [3]}\n");
    ASSERT_EQ(seen.size(), 3U) << bad;
    EXPECT_TRUE(seen[1].starts_with("2: ")) << seen[1];
    EXPECT_EQ(seen[2], "[3]");
  }
}

TEST(CaseReader, AnUnknownKeyIsOneWarning) {
  EXPECT_EQ(read_all("{\"sizes\": [1], \"id\": 1}\n{\"sizes\": [2], \"id\": 2}"),
            (Lines{"1: ignoring the key \"id\"", "[1]", "[2]"}));
}

TEST(CaseReader, ANearMissOfAKeyIsAnError) {
  for (const std::string key : {"strids", "dim_ordr", "dtpye", "storage_ofset", "shpae"}) {
    EXPECT_TRUE(is_refused(fmt::format(R"({{"sizes": [1], "{}": 1}})", key), "did you mean"));
  }
}

TEST(CaseReader, AnOrderIsAListOrOneOfNumPysLetters) {
  const auto order = [](std::string_view value) {
    return parse_case(fmt::format(R"({{"sizes": [2, 3, 4], "order": {}}})", value))
        .value()
        .tensor_case()
        .dim_order;
  };
  EXPECT_EQ(order("[0, 2, 1]"), (Dims{0, 2, 1}));
  EXPECT_EQ(order(R"("C")"), (Dims{0, 1, 2}));
  EXPECT_EQ(order(R"("F")"), (Dims{2, 1, 0}));
}

TEST(CaseReader, ARepeatedKeyIsAnError) {
  EXPECT_TRUE(is_refused(R"({"sizes": [1], "sizes": [2]})", "given twice"));
}

TEST(CaseReader, StridesAreBytesOnlyBesideATypestrOrUnderByteStrides) {
  const auto strides = [](std::string_view fields) {
    return parse_case(fmt::format(R"({{"sizes": [2], {}}})", fields)).value().tensor_case().strides;
  };
  EXPECT_EQ(strides(R"("strides": [8], "dtype": "<f8")"), Dims{8});
  EXPECT_EQ(strides(R"("strides": [8], "typestr": "<f8")"), Dims{1});
  EXPECT_EQ(strides(R"("byte_strides": [8], "dtype": "int16")"), Dims{4});
}

TEST(CaseReader, ACaseThatIsNoCallIsUnreadable) {
  EXPECT_TRUE(is_refused(R"({"op": "empty", "sizes": [1], "dim_order": [0]})", "no dim order"));
  EXPECT_TRUE(is_refused(R"({"sizes": [1], "then": [{"op": "clone"}]})", "no steps"));
  EXPECT_TRUE(
      is_refused(R"({"op": "validate", "sizes": [1], "storage_offset": 1})", "storage_offset"));
  EXPECT_TRUE(is_refused(R"({"op": "from_bytes", "sizes": [1]})", "buffer_bytes"));
}

TEST(CaseReader, AViewStepTakesPyTorchsWordsAndRefusesALayoutKeyThatItLacks) {
  const auto with_step = [](std::string_view step) {
    return fmt::format(R"({{"op": "empty", "sizes": [4], "then": [{}]}})", step);
  };
  EXPECT_EQ(parse_case(with_step(R"({"op": "slice", "axis": 0, "stop": 2})"))
                .value()
                .tensor_case()
                .then[0]
                .end,
            2);
  EXPECT_EQ(
      parse_case(with_step(R"({"op": "permute", "dims": [0]})")).value().tensor_case().then[0].axes,
      Dims{0});
  EXPECT_TRUE(is_refused(
      with_step(R"({"op": "as_strided", "sizes": [], "strides": [], "storage_offset": 4})"),
      "offset_increment"));
  EXPECT_TRUE(is_refused(with_step(R"({"op": "contiguous", "memory_format": "channels_last"})"),
                         "takes no"));
  EXPECT_TRUE(is_refused(with_step(R"({"op": "slice", "dim": 0, "steps": 2})"), "steps"));
}

TEST(CaseReader, InputPastALimitIsRefused) {
  const auto list_of = [](std::size_t length) {
    return fmt::format(R"({{"sizes": {}}})", std::vector(length, 1));
  };
  EXPECT_TRUE(parse_case(list_of(kMaxListLength)));
  EXPECT_TRUE(is_refused(list_of(kMaxListLength + 1), "the limit is 1024"));
  EXPECT_TRUE(is_refused(list_of(kMaxCaseBytes / 2), "longer than the limit"));
  EXPECT_TRUE(is_refused("{\"sizes\": " + std::string(100'000, '['), "nest deeper"));
}

TEST(CaseWriter, EveryGeneratedCaseReadsBackTheSame) {
  const Generator generator(1);
  for (std::uint64_t index = 0; index < 3000; ++index) {
    const Case test = generator.make(index);
    ASSERT_TRUE(parse_case(dump(test)).value().tensor_case() == test) << dump(test);
  }
}

TEST(Outcome, AMisspeltFieldIsAnErrorSinceItWouldNeverBeCompared) {
  const auto misspelt = outcome_in(R"({"verdict": "accept", "stride": [1]})");
  ASSERT_FALSE(misspelt);
  EXPECT_EQ(misspelt.error(), R"(unknown key "stride": did you mean "strides"?)");
  EXPECT_EQ(outcome_in(R"({"verdict": "accept", "shape": [2]})").value().sizes, Dims{2});
}

TEST(Outcome, NeedsAVerdictAndMayHaveFieldsOfALaterVersion) {
  EXPECT_FALSE(outcome_in(R"({"sizes": [1]})"));
  EXPECT_FALSE(outcome_in(R"({"verdict": "hang"})"));
  EXPECT_EQ(outcome_in(R"({"verdict": "crash"})").value().verdict, Verdict::Crash);
  const Outcome outcome = outcome_in(R"({"verdict": "reject", "reason": "no", "x": {}})").value();
  EXPECT_EQ(dump(outcome), R"({"verdict":"reject","reason":"no"})");
}

}  // namespace
}  // namespace layoutcheck
