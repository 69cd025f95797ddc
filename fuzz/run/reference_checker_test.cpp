#include "fuzz/run/reference_checker.h"

#include "fuzz/generate/generator.h"
#include "fuzz/run/tally.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/legacy_strides.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

// An outside target that gives one answer to everything.
class Parrot final : public Target {
 public:
  explicit Parrot(std::string_view answer) { parse_outcome(answer, answer_).value(); }
  void run(std::span<const Job> jobs) override {
    for (const Job& job : jobs) *job.outcome = answer_;
  }
  bool is_outside() const override { return true; }

 private:
  Outcome answer_;
};

std::string grade(std::string_view test, std::shared_ptr<Target> target) {
  const Grade grade =
      ReferenceChecker(std::move(target)).check_one(parse_case(test).value().test).grade;
  return std::string(grade.class_name().empty() ? name_of(grade.kind()) : grade.class_name());
}
std::string grade(std::string_view test) { return grade(test, std::make_shared<CoreTarget>()); }
std::string grade(std::string_view test, std::string_view answer) {
  return grade(test, std::make_shared<Parrot>(answer));
}

constexpr std::string_view kAccept = R"({"verdict": "accept"})";
constexpr std::string_view kReject = R"({"verdict": "reject"})";

struct DifferenceExample {
  Difference difference;
  std::string_view test;
  std::string_view as_pytorch_does;
};

constexpr auto kDifferences = std::to_array<DifferenceExample>({
    {Difference::RankLimit, R"({"sizes": [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]})", kAccept},
    {Difference::DenseOnly, R"({"sizes": [2], "strides": [2]})", kAccept},
    {Difference::NarrowIntegers, R"({"sizes": [65536, 65536], "profile": "portable32"})", kAccept},
    {Difference::Size1Stride, R"({"sizes": [1], "strides": [9]})",
     R"({"verdict": "accept", "strides": [9]})"},
    {Difference::ExactBuffer, R"({"sizes": [1], "buffer_bytes": 8})", kAccept},
    {Difference::AliasPolicy,
     R"({"op": "from_blob", "sizes": [1], "buffer_bytes": 8, "then": [{"op": "alias", "sizes": [2]}]})",
     kAccept},
    {Difference::ResizePolicy,
     R"({"op": "empty", "sizes": [1], "then": [{"op": "resize", "sizes": [2]}]})", kAccept},
    {Difference::CastPolicy,
     R"({"op": "empty", "sizes": [1], "then": [{"op": "clone", "dtype": "int32"}]})", kAccept},
    {Difference::DevicePolicy,
     R"({"op": "empty", "sizes": [1], "then": [{"op": "to", "device": "cpu"}]})", kAccept},
    {Difference::OverlapPolicy,
     R"({"op": "empty", "sizes": [3, 2], "then": [{"op": "copy", "strides": [2, 3]}]})", kAccept},
    {Difference::AtenOverflow,
     R"({"sizes": [0, 4294967296, 4294967296], "dim_order": [1, 2, 0], "profile": "aten"})",
     kReject},
});

TEST(Grade, EachDifferenceHasItsClassAndToDoAsPyTorchDoesIsAFinding) {
  static_assert(kDifferences.size() == kCountOf<Difference>);
  for (const auto& [difference, test, as_pytorch_does] : kDifferences) {
    EXPECT_EQ(grade(test), name_of(difference));
    EXPECT_TRUE(from_name<Symptom>(grade(test, as_pytorch_does))) << test;
  }
}

TEST(Grade, WhatBothAcceptOrBothRefuseAgrees) {
  EXPECT_EQ(grade(R"({"sizes": [2, 3], "dim_order": [1, 0]})"), "agree");
  EXPECT_EQ(grade(R"({"sizes": [2, -3]})"), "agree");
}

TEST(Grade, ATargetMayRefuseAWrappedStrideButNotInventOne) {
  constexpr std::string_view kTest = R"({"op": "from_blob", "sizes": [2, 65536, 65536]})";
  EXPECT_EQ(grade(kTest), "stride-wrap");
  EXPECT_EQ(grade(kTest, kReject), "narrow-integers");
  EXPECT_EQ(grade(kTest, R"({"verdict": "accept", "strides": [1, 65536, 1]})"), "wrong-layout");
}

TEST(Grade, ATargetMayAcceptWhatAnotherOrderWouldPass) {
  constexpr std::string_view kOverflows = R"({"sizes": [1, 65536, 32768]})";
  constexpr std::string_view kTie = R"({"sizes": [0, 2, 3], "strides": [3, 3, 1]})";
  EXPECT_EQ(grade(kOverflows), "order-dependent");
  EXPECT_EQ(grade(kTie), "tie-rejected");
  EXPECT_FALSE(from_name<Symptom>(grade(kOverflows, kAccept)));
  EXPECT_FALSE(from_name<Symptom>(grade(kTie, kAccept)));
  EXPECT_EQ(grade(R"({"sizes": [2, 65536, 32768]})", kAccept), "accepts");
}

TEST(Grade, ATargetMayMoveOnlySizeOneDimsAndOnlyInAnOrderThatItInfers) {
  constexpr std::string_view kInferred = R"({"sizes": [8, 1, 3, 3], "strides": [9, 1, 3, 1]})";
  constexpr std::string_view kRowMajor = R"({"verdict": "accept", "dim_order": [0, 1, 2, 3]})";
  EXPECT_EQ(grade(kInferred), "tie-order");
  EXPECT_FALSE(from_name<Symptom>(grade(kInferred, kRowMajor)));
  EXPECT_EQ(grade(kInferred, R"({"verdict": "accept", "dim_order": [0, 1, 3, 2]})"),
            "wrong-layout");
  EXPECT_EQ(grade(R"({"sizes": [8, 1, 3, 3], "dim_order": [0, 2, 1, 3]})", kRowMajor),
            "wrong-layout");
}

TEST(Grade, AnOutsideTargetsReasonIsOnlyShownAndUnsupportedIsNoPass) {
  EXPECT_EQ(grade(R"({"sizes": [-1]})", R"({"verdict": "reject", "reason": "rank-limit"})"),
            "agree");
  EXPECT_EQ(grade(R"({"sizes": [1]})", R"({"verdict": "unsupported"})"), "unchecked");
}

TEST(Grade, ASignedOverflowIsAFindingEachTimeItHappens) {
  const auto legacy = std::make_shared<CoreTarget>(legacy_strides);
  constexpr std::string_view kTest = R"({"op": "from_blob", "sizes": [2, 65536, 65536]})";
  EXPECT_EQ(grade(kTest, legacy), "overflow");
  EXPECT_EQ(grade(R"({"op": "from_blob", "sizes": [2, 3]})", legacy), "agree");
  EXPECT_EQ(grade(kTest, legacy), "overflow");
}

TEST(Grade, CoreIsCleanOnARunThatReachesEveryReasonAndClass) {
  const Generator generator(1);
  ReferenceChecker checker(std::make_shared<CoreTarget>());
  Tally tally;
  for (std::uint64_t index = 0; index < 60'000; ++index) {
    const CaseRun case_run = checker.check_one(generator.make(index));
    ASSERT_FALSE(case_run.grade.failure) << to_json(case_run.test);
    tally.add(case_run);
  }
  for (const Reason reason : kAll<Reason>) {
    EXPECT_EQ(tally.reasons[reason] > 0, reason <= Reason::Overlap) << reason;
  }
  for (const Hazard hazard : kAll<Hazard>) EXPECT_GT(tally.hazards[hazard], 0U) << hazard;
  for (const Difference kind : kAll<Difference>) EXPECT_GT(tally.differences[kind], 0U) << kind;
  EXPECT_GT(tally.verdicts[Verdict::Accept], tally.cases * 30 / 100);
}

}  // namespace
}  // namespace layoutcheck
