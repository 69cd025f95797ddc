#include <cstring>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/kinds/programs/shrink.h"
#include "fuzz/operators/call_generator.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/pte_reader.h"
#include "layoutcheck/test_support.h"
#include "reference/interpreter.h"

namespace layoutcheck {
namespace {

Program method_in(std::string_view file) {
  return read_program(std::filesystem::path(LAYOUTCHECK_SOURCE_DIR) /
                      "core/formats/testdata/models" / file)
      .value()
      .at(0);
}

CallResult elements_of(const CallTensor& tensor) {
  CallResult packed{tensor.sizes, tensor.dtype};
  pack_elements(tensor, packed.data);
  return packed;
}

Outcome run_with_values(const Program& program, double least = -2, double most = 2) {
  std::vector<CallResult> inputs;
  for (const std::int64_t input : program.inputs) {
    const ModelTensor& tensor = *program.tensor_at(input);
    inputs.push_back(
        elements_of({.sizes = tensor.sizes, .dtype = tensor.dtype, .min = least, .max = most}));
  }
  return reference::run_program(program, inputs);
}

TEST(Interpreter, GivesForAProgramOfOneNodeWhatTheCallGives) {
  std::vector<const Operator*> operators;
  for (const char* const name : {"aten::flip.out", "aten::cat", "aten::add_.Tensor", "aten::sort",
                                 "aten::where.self", "aten::index.Tensor", "aten::split.Tensor"}) {
    operators.push_back(find_operator(name));
  }
  const auto aten = make_libtorch_target(std::chrono::seconds(60));
  CallGenerator generator(1, operators, Profile::PyTorch, aten);
  OperatorCall call;
  int compared = 0;
  for (std::uint64_t index = 0; index < 8000; index += 11) {
    generator.make(index, call);
    const Outcome alone = aten->run_call(call);
    if (alone.verdict != Verdict::Accept) continue;
    const Program program = program_of(call);
    ASSERT_EQ(find_flaw(program), std::nullopt);
    std::vector<CallResult> inputs;
    std::ranges::transform(std::span(call.tensors).first(count_inputs(call)),
                           std::back_inserter(inputs), elements_of);
    const Outcome whole = reference::run_program(program, inputs);
    ASSERT_TRUE(whole.call_results == alone.call_results) << dump(call) << whole.message;
    ++compared;
  }
  EXPECT_GT(compared, 600);
}

TEST(Interpreter, ReadsTheMappedWeightsOfAModel) {
  const Program linear = method_in("linear.pte");
  const auto is_bias = [](const ModelTensor& tensor) {
    return tensor.is_constant() && tensor.sizes.size() == 1;
  };
  const auto bias = std::as_bytes(std::ranges::find_if(linear.tensors, is_bias)->bytes);
  const CallResult of_zeros = run_with_values(linear, 0, 0).call_results.at(0);
  ASSERT_FALSE(bias.empty());
  EXPECT_TRUE(std::ranges::equal(std::span(of_zeros.data).first(bias.size()), bias));
  EXPECT_NE(run_with_values(linear).call_results.at(0), of_zeros);
}

TEST(Interpreter, TakesTheBranchThatItsConditionPicks) {
  Program program{.name = "branch"};
  const std::int64_t input = program.add(ModelTensor{.sizes = {2}, .dim_order = {0}});
  const std::int64_t result = program.add(ModelValue{});
  const std::int64_t condition = program.add(ModelValue{{false}});
  program.inputs = {input};
  program.outputs = {result};
  program.instructions = {{.kind = InstructionKind::Move, .args = {input, result}},
                          {.kind = InstructionKind::Jump, .args = {condition}, .destination = 3},
                          {.name = "aten::neg", .args = {input, result}}};
  const auto first_number = [&] {
    return numbers_in(run_with_values(program, 5, 5).call_results.at(0).data, ScalarType::Float)[0];
  };
  EXPECT_EQ(first_number(), 5);
  program.values[condition].content = {true};
  EXPECT_EQ(first_number(), -5);
  program.instructions[1].destination = 4;
  EXPECT_EQ(find_flaw(program), "has no instruction 4, yet jumps to it");

  const Outcome exported = run_with_values(method_in("branch-flip.channels-last.portable.pte"));
  EXPECT_EQ(exported.verdict, Verdict::Accept) << exported.message;
}

TEST(Interpreter, DeclinesADelegateWhoseDataTheProgramHas) {
  const Program program = method_in("image-xnnpack.pte");
  const Outcome outcome = run_with_values(program);
  ASSERT_EQ(outcome.verdict, Verdict::Unsupported);
  const auto data = program.instructions.at(outcome.step.value()).data;
  ASSERT_GT(data.size(), 8U);
  EXPECT_EQ(std::memcmp(&data[4], "XH00", 4), 0);
}

TEST(ProgramShrinker, LeavesTheOneNodeAndTheOneLayoutThatFail) {
  Program chain{.name = "chain"};
  const auto add_tensor = [&] {
    return chain.add(ModelTensor{.sizes = {6, 9}, .dim_order = {1, 0}});
  };
  chain.inputs = {add_tensor()};
  for (const char* const name : {"aten::neg.out", "aten::sin.out", "aten::abs.out"}) {
    const std::int64_t result = add_tensor();
    chain.instructions.push_back({.name = name, .args = {result - 1, result, result}});
    chain.outputs = {result};
  }
  // The planted bug: `sin` of a transposed matrix.
  const Program small = shrink_program(
      chain, {[](const Program& program) {
        return run_with_values(program).verdict == Verdict::Accept &&
               std::ranges::any_of(program.instructions, [&](const Instruction& node) {
                 const ModelTensor& self = *program.tensor_at(node.args[0]);
                 return node.name == "aten::sin.out" && self.dim_order[0] == 1 &&
                        !self.sizes.contains(1);
               });
      }});
  ASSERT_EQ(small.instructions.size(), 1U);
  EXPECT_EQ(small.inputs, Dims{small.instructions[0].args[0]});
  EXPECT_EQ(small.tensor_at(small.inputs[0])->sizes, (Dims{2, 2}));
  EXPECT_EQ(small.tensor_at(small.outputs[0])->dim_order, (Dims{0, 1}));
}

}  // namespace
}  // namespace layoutcheck
