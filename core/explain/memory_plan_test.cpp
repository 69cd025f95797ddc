#include "layoutcheck/explain/memory_plan.h"

#include <random>

#include "layoutcheck/explain/loader.h"
#include "layoutcheck/tensor/validate.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

std::vector<std::int64_t> positions_of(const ModelTensor& tensor) {
  const Layout layout = must(validate_tensor_layout(tensor.sizes, tensor.dim_order));
  std::vector<std::int64_t> positions{0};
  for (std::size_t dim = 0; dim < layout.sizes.size(); ++dim) {
    for (const std::int64_t outer : std::exchange(positions, {})) {
      for (std::int64_t i = 0; i < layout.sizes[dim]; ++i) {
        positions.push_back(outer + (i * layout.strides[dim]));
      }
    }
  }
  return positions;
}

TEST(MemoryPlan, TwoTensorsHaveTheSamePlacementExactlyIfEachElementDoes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto draw = [&] {
    ModelTensor tensor{.sizes = {1, 1, 1, 1}, .dim_order = Dims::iota(4)};
    for (const int factor : {2, 2, 3}) tensor.sizes[random() % 4] *= factor;
    std::ranges::shuffle(tensor.dim_order, random);
    return tensor;
  };
  int same = 0;
  for (int i = 0; i < 3000; ++i) {
    const ModelTensor a = draw();
    const ModelTensor b = draw();
    ASSERT_EQ(have_same_placement(a, b), positions_of(a) == positions_of(b));
    same += have_same_placement(a, b) ? 1 : 0;
  }
  EXPECT_GT(same, 300);
  EXPECT_LT(same, 2700);
}

// Value 0 is the input. Value 1 is channels-last, and value 2 is row-major at the same address.
Program method_with(std::vector<Instruction> instructions) {
  Program method{.name = "forward",
                 .tensors = {},
                 .inputs = {0},
                 .outputs = {3},
                 .instructions = std::move(instructions)};
  for (const std::uint64_t offset : {0, 100, 100, 200, 300}) {
    const bool is_channels_last = method.tensors.size() == 1;
    method.values.push_back({{static_cast<TensorId>(method.tensors.size())}});
    method.tensors.push_back({.index = std::ssize(method.tensors),
                              .sizes = {1, 2, 2, 2},
                              .dim_order = is_channels_last ? Dims{0, 2, 3, 1} : Dims::iota(4),
                              .place = MemoryPlace{1, offset}});
  }
  return method;
}

Instruction kernel(std::int64_t input, std::int64_t output) {
  return {.args = {input, output, output}};
}
Instruction delegate(std::vector<std::int64_t> args) {
  return {.kind = InstructionKind::Delegate, .args = std::move(args)};
}

std::size_t count_misplaced(std::vector<Instruction> instructions) {
  return find_misplaced_views(method_with(std::move(instructions))).size();
}

TEST(MemoryPlan, AValueThatIsReadAndNeverWrittenIsAViewAndReusedMemoryIsNot) {
  EXPECT_EQ(count_misplaced({kernel(0, 1), kernel(2, 3)}), 1U);
  EXPECT_EQ(count_misplaced({kernel(0, 1), kernel(1, 4), kernel(4, 2), kernel(2, 3)}), 0U);
}

TEST(MemoryPlan, ADelegatesInputsAreToldFromItsOutputs) {
  EXPECT_EQ(count_misplaced({kernel(0, 1), delegate({0, 2, 3})}), 1U);
  EXPECT_EQ(count_misplaced({kernel(0, 1), kernel(1, 4), delegate({4, 2, 0}), kernel(2, 3)}), 0U);
}

TEST(MemoryPlan, AViewOfWhatABranchReturnsIsAtAnAddressThatNothingWrites) {
  const Instruction move{.kind = InstructionKind::Move, .args = {4, 1}};
  const Program method = method_with({kernel(0, 4), move, kernel(2, 3)});
  EXPECT_EQ(find_misplaced_views(method).at(0).fault, ViewFault::SourceIsElsewhere);
}

TEST(MemoryPlan, ABufferThatStartsWithNoValuesHasViewsToo) {
  EXPECT_EQ(count_misplaced({kernel(2, 3), kernel(0, 1)}), 1U);
}

TEST(MemoryPlan, AConstantWithEqualElementsMayShareItsBytesByChance) {
  Program method = method_with({kernel(2, 3)});
  for (const std::size_t constant : {1, 2}) {
    method.tensors[constant].place.reset();
    method.tensors[constant].data_index = 1;
  }
  EXPECT_EQ(find_misplaced_views(method).at(0).fault, ViewFault::MaybeOtherOrder);
  method.tensors[1].is_varied = true;
  method.tensors[2].sizes = {1, 2, 4, 1};
  EXPECT_EQ(find_misplaced_views(method).at(0).fault, ViewFault::OtherOrder);
}

TEST(Loader, RefusesAMissingDimOrderANewerSchemaAndAWeightInAnotherOrder) {
  const Program sound = method_with({});
  EXPECT_TRUE(loader_refusals(sound, {}).empty());
  Program method = sound;
  method.tensors[0].dim_order.clear();
  method.schema_version = 1;
  method.tensors[1].external_name = "w";
  const std::array data{DataFile{{{"w", 32, sound.tensors[2]}}}};
  const auto refusals = loader_refusals(method, data);
  ASSERT_EQ(refusals.size(), 3U);
  EXPECT_TRUE(refusals[0].contains("schema version 1"));
  EXPECT_TRUE(refusals[1].contains("no dim order"));
  EXPECT_TRUE(refusals[2].contains("in the data file is float32[1, 2, 2, 2] row-major"));
}

}  // namespace
}  // namespace layoutcheck
