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
  CallGenerator generator(1, operators, profile, make_libtorch_target(kTimeout));
  std::vector<OperatorCall> calls(1600);
  for (std::size_t index = 0; index < calls.size(); ++index) generator.make(index, calls[index]);
  return calls;
}

TEST(RandomCalls, SurviveAFileAndHaveTheElementsOfTheirControl) {
  for (const Profile profile : {Profile::Portable, Profile::PyTorch}) {
    std::set<LayoutKind> kinds;
    for (const OperatorCall& call : some_calls(profile)) {
      kinds.insert(kind_of(call));
      OperatorCall read = parse_case(to_json(call)).value().call.value();
      bind_arguments(read);
      ASSERT_EQ(to_json(read), to_json(call));
      const OperatorCall control = control_of(*find_operator(call.name), call);
      ASSERT_EQ(kind_of(control), LayoutKind::RowMajor);
      for (std::size_t i = 0; i < count_inputs(call); ++i) {
        ASSERT_EQ(numbers_in(call.tensors[i]), numbers_in(control.tensors[i])) << to_json(call);
      }
    }
    EXPECT_EQ(kinds.size(), profile == Profile::PyTorch ? 8U : 5U);
  }
}

// A GPU gets its tensors this way.
TEST(RandomCalls, GiveTheSameOutcomeWhenStagedThroughOtherMemory) {
  const auto direct = make_libtorch_target(kTimeout);
  const auto staged = make_libtorch_target(kTimeout, {.device = {}, .is_staged = true});
  int stray_writes = 0;
  for (const OperatorCall& call : some_calls(Profile::PyTorch)) {
    const Outcome expected = direct->run_call(call);
    const Outcome actual = staged->run_call(call);
    ASSERT_TRUE(actual.call_results == expected.call_results) << to_json(call);
    ASSERT_EQ(actual.wrote_outside, expected.wrote_outside) << to_json(call);
    stray_writes += actual.wrote_outside ? 1 : 0;
  }
  EXPECT_GT(stray_writes, 0);
}

}  // namespace
}  // namespace layoutcheck
