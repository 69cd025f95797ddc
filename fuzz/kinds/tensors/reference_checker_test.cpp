#include "fuzz/kinds/tensors/reference_checker.h"

#include "fuzz/generate/generator.h"
#include "fuzz/grade/mismatch.h"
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
     R"({"op": "from_blob", "sizes": [2], "then": [{"op": "alias", "sizes": [1]}]})", kReject},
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
    {Difference::CloneOrder,
     R"({"op": "view", "sizes": [2, 3], "strides": [0, 1], "then": [{"op": "clone"}]})",
     R"({"verdict": "accept", "strides": [3, 1]})"},
    {Difference::DimOrderCheck,
     R"({"op": "view", "sizes": [2, 3], "strides": [3, 1], "dim_order": [1, 0]})", kAccept},
    {Difference::NegativeSize, R"({"op": "view", "sizes": [0, -1], "strides": [1, 1]})", kAccept},
});

// The library never takes these two, so only an outside target can show them.
constexpr std::array kChosenDifferences{Difference::LossyValues, Difference::BeyondPyTorch};

TEST(Grade, EachDifferenceHasItsClassAndToDoAsPyTorchDoesIsAFinding) {
  static_assert(kDifferences.size() + kChosenDifferences.size() == kCountOf<Difference>);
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

TEST(Grade, ATargetMayAcceptOnlyTheLossyValuesThatExecuTorchDoes) {
  constexpr std::string_view kToUInt32 =
      R"({"op": "empty", "sizes": [2], "then": [{"op": "clone", "dtype": "uint32"}]})";
  EXPECT_EQ(grade(kToUInt32, kAccept), "lossy-values");
  EXPECT_EQ(grade(kToUInt32, R"({"verdict": "accept", "strides": [2]})"), "accepts");
  EXPECT_EQ(grade(R"({"op": "rand", "sizes": [2], "dtype": "int32"})", kAccept), "lossy-values");
  EXPECT_EQ(grade(R"({"op": "full", "sizes": [], "dtype": "float16", "value": 65505})", kAccept),
            "lossy-values");
  EXPECT_EQ(grade(R"({"op": "full", "sizes": [], "dtype": "uint8", "value": 256})", kAccept),
            "accepts");
  EXPECT_EQ(grade(R"({"op": "randint", "sizes": [], "low": 0, "high": 0})", kAccept), "accepts");
}

// The answer of a target whose final tensor holds the fill of these positions, as uint8.
std::string reading(std::initializer_list<std::uint64_t> positions) {
  Digester digester;
  for (const std::uint64_t position : positions) digester.add(((37 * position) + 11) % 251);
  return dump(Outcome{.verdict = Verdict::Accept, .digest = digester.digest()});
}

std::string pytorch_view(std::string_view fields) {
  return fmt::format(R"({{"profile": "pytorch", "op": "view", "dtype": "uint8", {}}})", fields);
}

TEST(PyTorchProfile, HoldsATargetToPyTorchAndToNoneOfExecuTorchsRules) {
  const std::string broadcast =
      pytorch_view(R"("sizes": [2, 3], "strides": [0, 1], "then": [{"op": "clone"}])");
  EXPECT_EQ(grade(broadcast), "agree");
  EXPECT_EQ(grade(broadcast, R"({"verdict": "accept", "strides": [3, 1]})"), "agree");
  EXPECT_EQ(grade(broadcast, R"({"verdict": "accept", "strides": [1, 2]})"), "wrong-layout");
  EXPECT_EQ(grade(broadcast, R"({"verdict": "accept", "storage_offset": 1})"), "wrong-layout");
  EXPECT_EQ(grade(broadcast, R"({"verdict": "accept", "elements": [1, 2, 3, 1, 2, 3]})"),
            "wrong-elements");
  EXPECT_EQ(grade(broadcast, kReject), "rejects");
  EXPECT_EQ(grade(R"({"profile": "pytorch", "sizes": [2]})"), "unchecked");
}

TEST(PyTorchProfile, NegativeStridesPassOnlyInsideTheBufferAndWithTheRightElements) {
  const std::string reversed =
      pytorch_view(R"("sizes": [3], "strides": [-1], "storage_offset": 2)");
  EXPECT_EQ(grade(reversed, kReject), "agree");
  EXPECT_EQ(grade(reversed, reading({2, 1, 0})), "beyond-pytorch");
  EXPECT_EQ(grade(reversed, reading({0, 1, 2})), "wrong-elements");
  EXPECT_EQ(grade(reversed, kAccept), "unchecked");
  EXPECT_EQ(grade(pytorch_view(R"("sizes": [3], "strides": [-1], "storage_offset": 1)"), kAccept),
            "accepts");
  EXPECT_EQ(grade(pytorch_view(
                      R"("sizes": [3], "strides": [-1], "storage_offset": 2, "buffer_bytes": 2)"),
                  kAccept),
            "accepts");
}

TEST(PyTorchProfile, StepsAfterAReversalAreStillHeldToTheirElements) {
  const std::string sliced = pytorch_view(R"("sizes": [5], "strides": [1], "then": [
      {"op": "slice", "dim": 0, "start": 3, "end": -9, "step": -1}, {"op": "slice", "dim": 0, "step": 2}])");
  EXPECT_EQ(grade(sliced, reading({3, 1})), "beyond-pytorch");
  EXPECT_EQ(grade(sliced, reading({2, 0})), "wrong-elements");
  EXPECT_EQ(grade(sliced, R"({"verdict": "reject", "step": 2})"), "rejects");
}

TEST(PyTorchProfile, AViewThatNeedsACopyMustBeRefused) {
  EXPECT_EQ(
      grade(
          pytorch_view(
              R"("sizes": [2, 2], "strides": [1, 2], "then": [{"op": "reshape", "sizes": [4], "copy": false}])"),
          reading({0, 2, 1, 3})),
      "accepts");
}

void run_core_clean(const Generator& generator, std::uint64_t cases, Tally& tally) {
  ReferenceChecker checker(std::make_shared<CoreTarget>());
  for (std::uint64_t index = 0; index < cases; ++index) {
    const CaseRun case_run = checker.check_one(generator.make(index));
    ASSERT_FALSE(case_run.grade.failure) << dump(case_run.tensor_case());
    tally.add(case_run);
  }
}

TEST(PyTorchProfile, CoreIsCleanAndTakesMostCases) {
  const Generator generator(1, {.profiles = {Profile::PyTorch}});
  Tally tally;
  ASSERT_NO_FATAL_FAILURE(run_core_clean(generator, 30'000, tally));
  EXPECT_GT(tally.checked(), tally.cases * 80 / 100);
}

TEST(Grade, AgreeMeansThatPyTorchGivesTheSameLayoutAndElements) {
  const Generator generator(2);
  ReferenceChecker checker(std::make_shared<CoreTarget>());
  reference::PyTorch pytorch;
  Outcome theirs;
  int agreed = 0;
  for (std::uint64_t index = 0; index < 30'000; ++index) {
    const CaseRun case_run = checker.check_one(generator.make(index));
    if (case_run.grade.kind() != GradeKind::Agree) continue;
    ++agreed;
    pytorch.run(case_run.tensor_case(), case_run.data, &theirs);
    ASSERT_FALSE(find_mismatch(case_run.actual, theirs, {})) << dump(case_run.tensor_case());
  }
  EXPECT_GT(agreed, 15'000);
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
  Tally tally;
  ASSERT_NO_FATAL_FAILURE(run_core_clean(generator, 100'000, tally));
  for (const Reason reason : kAll<Reason>) {
    EXPECT_EQ(tally.reasons[reason] > 0, reason <= Reason::Overlap) << reason;
  }
  for (const Hazard hazard : kAll<Hazard>) EXPECT_GT(tally.hazards[hazard], 0U) << hazard;
  for (const auto& example : kDifferences) {
    EXPECT_GT(tally.differences[example.difference], 0U) << example.difference;
  }
  EXPECT_GT(tally.verdicts[Verdict::Accept], tally.cases * 30 / 100);
}

}  // namespace
}  // namespace layoutcheck
