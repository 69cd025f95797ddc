#include "fuzz/operators/call_generator.h"

#include <cstring>
#include <set>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/compare/results.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/memory.h"
#include "fuzz/operators/special_values.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/valid_calls.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

constexpr std::chrono::seconds kTimeout(20);

std::vector<std::byte> packed(const CallTensor& tensor) {
  std::vector<std::byte> bytes;
  pack_elements(tensor, bytes);
  return bytes;
}

std::vector<OperatorCall> some_calls(Profile profile) {
  std::vector<const Operator*> operators;
  for (const char* const name : {"aten::add.out", "aten::mul_.Tensor", "aten::where.self",
                                 "aten::index.Tensor", "aten::avg_pool3d.out"}) {
    operators.push_back(find_operator(name));
  }
  CallGenerator generator({1, operators, profile}, make_libtorch_target(kTimeout));
  std::vector<OperatorCall> calls(3200);
  for (std::size_t index = 0; index < calls.size(); ++index) generator.make(index, calls[index]);
  std::erase_if(calls, [](const OperatorCall& call) { return weight_of(call) > 8; });
  return calls;
}

TEST(RandomCalls, SurviveAFileAndHaveTheElementsOfTheirControl) {
  for (const Profile profile : {Profile::Portable, Profile::PyTorch}) {
    std::set<LayoutKind> kinds;
    for (const OperatorCall& call : some_calls(profile)) {
      kinds.insert(layout_kind(call));
      OperatorCall read = std::get<OperatorCall>(parse_case(dump(call)).value().test);
      bind_arguments(read);
      ASSERT_EQ(dump(read), dump(call));
      const OperatorCall control = control_of(*find_operator(call.name), call);
      ASSERT_EQ(layout_kind(control), LayoutKind::RowMajor);
      for (std::size_t i = 0; i < count_inputs(call); ++i) {
        ASSERT_TRUE(packed(call.tensors[i]) == packed(control.tensors[i])) << dump(call);
      }
    }
    EXPECT_EQ(kinds.size(), profile == Profile::PyTorch ? 12U : 5U);
  }
}

TEST(RandomCalls, DependOnlyOnTheirIndexAndHaveRealSizesAndValues) {
  const CallPlan plan{2, {find_operator("aten::sin.out")}, Profile::Portable};
  const auto aten = make_libtorch_target(kTimeout);
  CallGenerator forwards(plan, aten);
  CallGenerator backwards(plan, aten);
  std::vector<OperatorCall> calls(64 * plan.group_size());
  for (std::size_t index = 0; index < calls.size(); ++index) forwards.make(index, calls[index]);
  std::int64_t most_elements = 0;
  std::int64_t most_threads = 0;
  SpecialValues special_values;
  for (std::size_t index = calls.size(); index-- > 0;) {
    OperatorCall call;
    backwards.make(index, call);
    ASSERT_TRUE(call == calls[index]) << index;
    most_elements = std::max(most_elements, rough_numel(call.tensors[0].sizes));
    most_threads = std::max(most_threads, call.threads);
    special_values |= special_values_in(call.tensors[0]);
  }
  EXPECT_GE(most_elements, 65536);
  EXPECT_GT(most_threads, 1);
  EXPECT_TRUE(special_values.all());
}

TEST(RandomCalls, AreNotSmallIfTheyReturnMegabytes) {
  const auto aten = make_libtorch_target(kTimeout);
  for (const std::int64_t repeats : {1000, 1'000'000}) {
    OperatorCall call{.profile = Profile::PyTorch, .name = "aten::repeat"};
    call.args = {call.add({.sizes = {2}}), {Argument::List{{repeats}}}};
    EXPECT_EQ(is_valid(*find_operator(call.name), call, *aten), repeats == 1000);
  }
}

// PyTorch follows these layouts in `clone`, so a wrong result would be from our own memory.
TEST(RandomCalls, HaveTheirElementsInMemoryUnderEveryLayout) {
  const auto aten = make_libtorch_target(kTimeout);
  CallGenerator generator({3, {find_operator("aten::clone")}, Profile::PyTorch}, aten);
  OperatorCall call;
  std::set<LayoutKind> kinds;
  for (std::uint64_t index = 0; index < 3200; ++index) {
    generator.make(index, call);
    const Outcome outcome = aten->run_call(call);
    if (outcome.verdict != Verdict::Accept) continue;
    kinds.insert(layout_kind(call));
    ASSERT_TRUE(outcome.call_results.at(0).data == packed(call.tensors[0])) << dump(call);
    ASSERT_FALSE(outcome.changed_input || outcome.wrote_outside || outcome.read_outside);
  }
  EXPECT_EQ(kinds.size(), kCountOf<LayoutKind> - 1);  // One tensor is never mixed.
}

TEST(CallMemory, SeesAReadPastAFencedTensorAndGoesOn) {
  OperatorCall call;
  call.args = {call.add({.sizes = {2}}), call.add({.sizes = {3}, .is_fenced = true})};
  CallMemory memory;
  for (const std::size_t byte : {12, 11, 4000}) {
    Outcome outcome;
    ASSERT_TRUE(memory.prepare(call, outcome));
    [[maybe_unused]] const std::byte read =
        static_cast<volatile std::byte*>(memory.first_element(1))[byte];
    memory.check(outcome);
    EXPECT_EQ(outcome.read_outside, byte < 12 ? std::nullopt : std::optional<std::int64_t>(1));
  }
}

TEST(CallMemory, EndsAKernelThatWritesAllOverAFarTensor) {
  OperatorCall call;
  call.out = {call.add({.sizes = {2}, .strides = {std::int64_t{1} << 32U}, .written = true})};
  CallMemory memory;
  Outcome outcome;
  ASSERT_TRUE(memory.prepare(call, outcome));
  std::memset(memory.first_element(0), 1, 1U << 20U);
  EXPECT_DEATH(std::memset(memory.first_element(0), 1, 1U << 26U), "");
}

TEST(CallReproducer, RunsWhereTheFindingDid) {
  OperatorCall call{.profile = Profile::PyTorch, .name = "aten::neg"};
  call.args = {call.add({.sizes = {3}, .strides = {2}, .is_fenced = true})};
  const auto reproducer_on = [&](Device device) {
    const auto aten = make_libtorch_target(kTimeout);
    const CaseRun case_run =
        make_any_checker({.target = aten, .peer = nullptr, .aten = aten, .device = device},
                         call_kind())
            ->check_one(call);
    return call_kind().reproducer(case_run, {Symptom::Crash}, true).value().text;
  };
  const std::string on_gpu = reproducer_on({DeviceType::CUDA, 1});
  EXPECT_TRUE(on_gpu.contains(R"(buffer = buffer.to("cuda:1"))")) << on_gpu;
  EXPECT_TRUE(on_gpu.contains("allow_tf32 = False"));
  EXPECT_FALSE(on_gpu.contains("fenced"));
  EXPECT_FALSE(reproducer_on({}).contains("cuda"));
}

// A GPU gets its tensors this way.
TEST(RandomCalls, GiveTheSameOutcomeWhenStagedThroughOtherMemory) {
  const auto direct = make_libtorch_target(kTimeout);
  const auto staged = make_libtorch_target(kTimeout, {.device = {}, .is_staged = true});
  // PyTorch resizes an output that is too short, and so writes into this one's gap.
  OperatorCall overrun{.profile = Profile::PyTorch, .name = "aten::neg.out"};
  overrun.args = {overrun.add({.sizes = {3}})};
  overrun.out = {overrun.add({.sizes = {2}, .strides = {2}, .written = true})};
  EXPECT_EQ(staged->run_call(overrun).wrote_outside, 1);
  EXPECT_EQ(staged->describe().verdict, Verdict::Accept);
  // This operator allocates its result, and writes nothing to it.
  OperatorCall unwritten{.profile = Profile::PyTorch, .name = "aten::empty_like"};
  unwritten.args = {unwritten.add({.sizes = {300}}), {}, {}, {}, {}, {}};
  for (const auto filler : {unwritten.filler, kOtherFiller}) {
    unwritten.filler = filler;
    EXPECT_EQ(staged->run_call(unwritten).call_results.at(0).data,
              std::vector(1200, static_cast<std::byte>(filler)));
  }
  for (const OperatorCall& call : some_calls(Profile::PyTorch)) {
    const Outcome expected = direct->run_call(call);
    const Outcome actual = staged->run_call(call);
    if (std::ranges::any_of(call.tensors, is_far)) {
      ASSERT_EQ(actual.verdict, Verdict::Unsupported);
      continue;
    }
    ASSERT_TRUE(actual.call_results == expected.call_results) << dump(call);
    ASSERT_EQ(actual.wrote_outside, expected.wrote_outside) << dump(call);
  }
}

}  // namespace
}  // namespace layoutcheck
