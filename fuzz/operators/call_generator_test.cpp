#include "fuzz/operators/call_generator.h"

#include <set>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

constexpr std::chrono::seconds kTimeout(20);

std::vector<OperatorCall> some_calls(Profile profile) {
  std::vector<const Operator*> operators;
  for (const char* const name : {"aten::add.out", "aten::mul_.Tensor", "aten::where.self",
                                 "aten::index.Tensor", "aten::avg_pool3d.out"}) {
    operators.push_back(find_operator(name));
  }
  CallGenerator generator({1, operators, profile}, make_libtorch_target(kTimeout));
  std::vector<OperatorCall> calls(1600);
  for (std::size_t index = 0; index < calls.size(); ++index) generator.make(index, calls[index]);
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
        ASSERT_EQ(numbers_in(call.tensors[i]), numbers_in(control.tensors[i])) << dump(call);
      }
    }
    EXPECT_EQ(kinds.size(), profile == Profile::PyTorch ? 8U : 5U);
  }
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
  for (const OperatorCall& call : some_calls(Profile::PyTorch)) {
    const Outcome expected = direct->run_call(call);
    const Outcome actual = staged->run_call(call);
    ASSERT_TRUE(actual.call_results == expected.call_results) << dump(call);
    ASSERT_EQ(actual.wrote_outside, expected.wrote_outside) << dump(call);
  }
}

}  // namespace
}  // namespace layoutcheck
