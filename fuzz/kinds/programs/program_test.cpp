#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/compare/outputs.h"
#include "fuzz/kinds/programs/cause.h"
#include "fuzz/kinds/programs/generator.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/kinds/programs/script.h"
#include "fuzz/kinds/programs/shrink.h"
#include "fuzz/kinds/programs/trace.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

class Programs : public testing::Test {
 protected:
  ProgramGenerator generator_for(Backend backend) const {
    return {1, usual_program_operators(), backend, aten_};
  }

  static ProgramCase parsed(std::string_view text) {
    auto program = std::get<ProgramCase>(parse_case(text).value().test);
    bind_arguments(program);
    return program;
  }

  // One input of four elements, and these nodes.
  std::string flaw_of(std::string_view nodes) const {
    const auto trace = trace_program(
        parsed(fmt::format(
            R"({{"op": "program", "inputs": [{{"sizes": [4]}}], "nodes": [{}], "outputs": []}})",
            nodes)),
        *aten_);
    return trace ? "" : trace.error();
  }

  std::shared_ptr<Target> aten_ = make_libtorch_target(std::chrono::seconds(60));
};

TEST_F(Programs, AreValidAndHaveAllThatTheBackendTakes) {
  const std::map<Backend, std::string> wanted{
      {Backend::Xnnpack,
       "program+channels-last+permuted+constant-permuted+constant+float16+int8+second-call+softmax+"
       "conv2d"},
      {Backend::Inductor,
       "program+gapped+broadcast+offset+shared+input-write+write+view.dtype+second-call+backward"}};
  for (const auto& [backend, parts] : wanted) {
    const ProgramGenerator generator = generator_for(backend);
    std::string seen;
    std::set<std::size_t> lengths;
    for (std::uint64_t index = 0; index < 300; ++index) {
      const ProgramCase program = generator.make(index);
      ASSERT_EQ(parsed(dump(program)), program) << dump(program);
      ASSERT_TRUE(trace_program(program, *aten_)) << dump(program);
      ASSERT_EQ(find_unsupported(program, backend), std::nullopt) << dump(program);
      seen += cause_of(program) + "+";
      lengths.insert(program.nodes.size());
    }
    EXPECT_TRUE(has_cause(seen, parts)) << name_of(backend);
    EXPECT_EQ(*lengths.begin(), 1U);
    EXPECT_EQ(*lengths.rbegin(), 8U);
    EXPECT_EQ(generator.make(7), generator_for(backend).make(7));
  }
}

TEST_F(Programs, HaveNoWriteWhoseResultIsOpen) {
  const auto add_slices = [&](int written, int read) {
    return flaw_of(
        fmt::format(R"({{"operator": "aten::slice.Tensor", "args": [{{"value": 0}}, 0, {}, 4, 2]}},
                                  {{"operator": "aten::slice.Tensor", "args": [{{"value": 0}}, 0, {}, {}]}},
                                  {{"operator": "aten::add_.Tensor", "args": [{{"value": 1}}, {{"value": 2}}]}})",
                    written, read, read + 1));
  };
  EXPECT_EQ(add_slices(0, 1), "");
  EXPECT_TRUE(add_slices(0, 2).contains("also reads"));
  EXPECT_TRUE(flaw_of(R"({"operator": "aten::unfold", "args": [{"value": 0}, 0, 2, 1]},
                         {"operator": "aten::neg_", "args": [{"value": 1}]})")
                  .contains("overlap"));
  EXPECT_TRUE(flaw_of(R"({"operator": "aten::reshape", "args": [{"value": 0}, [2, 2]]},
                         {"operator": "aten::neg_", "args": [{"value": 0}]})")
                  .contains("a view or a copy"));
}

// The planted bug: `flip` of a channels-last input.
TEST_F(Programs, ShrinkToTheOneNodeAndLayoutThatFail) {
  const auto fails = [](const AnyCase& test) {
    const auto& program = std::get<ProgramCase>(test);
    return std::ranges::any_of(program.nodes, [&](const ProgramNode& node) {
      const std::int64_t first = operands_of(node)[0];
      return node.name == "aten::flip" && first < std::ssize(program.inputs) &&
             program.inputs[first].tensor.dim_order == channels_last_order(4) &&
             !program.inputs[first].tensor.sizes.contains(1);
    });
  };
  const auto which_fail = [&](std::span<const AnyCase> tests) {
    std::vector<bool> flags;
    std::ranges::transform(tests, std::back_inserter(flags), fails);
    return flags;
  };
  std::vector<const Operator*> operators;
  for (const char* const name :
       {"aten::flip", "aten::mul.Tensor", "aten::tanh", "aten::cumsum", "aten::add_.Tensor"}) {
    operators.push_back(find_operator(name));
  }
  const ProgramGenerator generator(1, operators, Backend::Inductor, aten_);
  int count = 0;
  for (std::uint64_t index = 0; index < 400; ++index) {
    const ProgramCase program = generator.make(index);
    if (!fails(program)) continue;
    const ProgramCase small =
        shrink_program(program, *aten_, {.still_fails = fails, .which_fail = which_fail});
    EXPECT_EQ(cause_of(small), "program+flip+channels-last") << dump(small);
    EXPECT_EQ(small.inputs[0].tensor.sizes, (Dims{2, 2, 2, 2}));
    EXPECT_TRUE(has_cause(cause_of(program), cause_of(small)));
    ++count;
  }
  EXPECT_GT(count, 2);
}

TEST(Causes, CoverOnlyProgramsThatHaveEveryPart) {
  EXPECT_TRUE(has_cause("program+conv2d+softmax+channels-last", "program+softmax+channels-last"));
  EXPECT_FALSE(has_cause("program+log_softmax+channels-last", "program+softmax+channels-last"));
  EXPECT_FALSE(has_cause("program+softmax", "program+softmax+channels-last"));
  EXPECT_FALSE(has_cause("program+view", "view"));
}

TEST(ProgramOutputs, AreWrongOnlyPastRounding) {
  const auto ruling = [](double actual, double expected, ScalarType dtype) {
    const auto pair_with = [&](double number) {
      CallResult tensor{{2}, dtype};
      pack_elements({.sizes = {2}, .dtype = dtype, .elements = {number, expected}}, tensor.data);
      return tensor;
    };
    const CallResult wanted = pair_with(expected);
    return rule_on_output(pair_with(actual), wanted, {&wanted, 1}, epsilon_of(dtype)).ruling;
  };
  EXPECT_EQ(ruling(1.000001, 1, ScalarType::Float), Ruling::Right);
  EXPECT_EQ(ruling(1.01, 1, ScalarType::Float), Ruling::Wrong);
  EXPECT_EQ(ruling(1.05, 1, ScalarType::Half), Ruling::Undecided);
  EXPECT_EQ(ruling(0, 3e-5, ScalarType::Half), Ruling::Undecided);
  EXPECT_EQ(ruling(1.5, 1, ScalarType::Half), Ruling::Wrong);
  EXPECT_EQ(ruling(NAN, 1, ScalarType::Half), Ruling::Wrong);
}

TEST(ProgramOutputs, AreWrongIfMisplacedHoweverNearOrLarge) {
  const auto ruling = [](ScalarType dtype, const std::vector<double>& numbers, double nudge) {
    const auto tensor_of = [&](double first, double second) {
      CallResult tensor{{2}, dtype};
      pack_elements({.sizes = {2}, .dtype = dtype, .elements = {first, second}}, tensor.data);
      return tensor;
    };
    const CallResult nudged = tensor_of(numbers[0] + nudge, numbers[1] + nudge);
    return rule_on_output(tensor_of(numbers[1], numbers[0]), tensor_of(numbers[0], numbers[1]),
                          {&nudged, 1}, 0x1p-23)
        .ruling;
  };
  EXPECT_EQ(ruling(ScalarType::Int, {1e9, 1.1e9}, 32), Ruling::Wrong);
  EXPECT_EQ(ruling(ScalarType::Float, {1, 1.0004}, 4e-6), Ruling::Wrong);
  EXPECT_EQ(ruling(ScalarType::Float, {INFINITY, -INFINITY}, 0), Ruling::Wrong);
  EXPECT_EQ(ruling(ScalarType::Float, {1, 1.000001}, 4e-6), Ruling::Right);
}

}  // namespace
}  // namespace layoutcheck
