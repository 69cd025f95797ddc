#include "layoutcheck/formats/pte_reader.h"

#include <fstream>
#include <iterator>

#include "layoutcheck/formats/ptd_reader.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using Bytes = std::vector<std::uint8_t>;

std::filesystem::path model(std::string_view name) {
  return std::filesystem::path(LAYOUTCHECK_SOURCE_DIR) / "core/formats/testdata/models" / name;
}

Bytes bytes_of(std::string_view name) {
  std::ifstream file(model(name), std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

TEST(Program, GivesTheDimOrderOfAnInput) {
  const Program method = read_program(model("channels-last.pte")).value().at(0);
  EXPECT_EQ(method.name, "forward");
  EXPECT_EQ(method.inputs, Dims{method.tensors.at(0).index});
  EXPECT_EQ(method.tensors[0].sizes, (Dims{1, 3, 2, 2}));
  EXPECT_EQ(method.tensors[0].dim_order, (Dims{0, 2, 3, 1}));
}

TEST(Program, GivesEveryMethodAndTheBoundsOfADynamicTensor) {
  const Model methods = read_program(model("two-methods.pte")).value();
  ASSERT_EQ(methods.size(), 2U);
  EXPECT_EQ(methods[1].name, "encode");
  const ModelTensor& tokens = methods[1].tensors.at(0);
  EXPECT_EQ(tokens.sizes, (Dims{2, 8}));
  EXPECT_EQ(tokens.dtype, ScalarType::Long);
  EXPECT_EQ(tokens.dynamism, Dynamism::Bound);
}

TEST(Program, GivesItsInstructionsAndTheElementsOfAnIndex) {
  const Program method =
      read_program(model("index-select.channels-last.portable.pte")).value().at(0);
  const Instruction& select = method.instructions.at(1);
  EXPECT_EQ(select.name, "aten::index_select.out");
  EXPECT_EQ(method.values.at(select.args.at(1)).content, Argument{std::int64_t{2}});
  EXPECT_EQ(method.tensor_at(select.args.at(2))->elements, (std::vector<double>{3, 0, 2}));
}

TEST(DataFile, GivesEachLayoutAndLengthAndIsRefusedIfCutShortAnywhere) {
  const Bytes whole = bytes_of("oversized-view.ptd");
  const DataEntry entry = parse_data_file(whole).value().entries.at(0);
  EXPECT_EQ(entry.bytes, 192U);
  EXPECT_EQ(entry.tensor.value().dim_order, (Dims{0, 2, 3, 1}));
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    ASSERT_FALSE(parse_data_file(Bytes(whole.begin(), end))) << end - whole.begin();
  }
}

TEST(Program, CutShortAnywhereIsRefused) {
  const Bytes whole = bytes_of("linear.pte");
  ASSERT_TRUE(parse_program(whole));
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    ASSERT_FALSE(parse_program(Bytes(whole.begin(), end))) << end - whole.begin();
  }
  EXPECT_TRUE(parse_program(Bytes(whole.begin(), whole.end() - 1)).error().contains("segment"));
}

// The sanitizers watch the reads.
TEST(Program, DamageToAnyByteIsSurvivedAndSomeFailsTheVerifier) {
  const Bytes whole = bytes_of("linear.pte");
  int caught = 0;
  for (std::size_t place = 0; place < whole.size(); ++place) {
    for (const int flip : {0x01, 0x80, 0xFF}) {
      Bytes damaged = whole;
      damaged[place] ^= static_cast<std::uint8_t>(flip);
      const auto read = parse_program(damaged);
      if (!read && read.error().contains("verifier")) ++caught;
    }
  }
  EXPECT_GT(caught, 100);
}

}  // namespace
}  // namespace layoutcheck
