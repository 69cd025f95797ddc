#include "layoutcheck/formats/spellings.h"

#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

TEST(Spellings, PastedListsAreRead) {
  for (const char* const text :
       {"1,3,224", "1 3 224", "[1, 3, 224]", "(1, 3, 224,)", "torch.Size([1, 3, 224])",
        "{1LL, 3LL, 224LL}", "1x3x224", "1 x 3 x 224", "1×3×224", " [1.0, 3, 224] "}) {
    EXPECT_EQ(parse_list(text), (Dims{1, 3, 224})) << text;
  }
  EXPECT_EQ(parse_list("torch.Size([])"), Dims{});
  EXPECT_EQ(parse_list("0x3"), (Dims{0, 3}));
  EXPECT_EQ(parse_list("(-1,)"), Dims{-1});
}

TEST(Spellings, AListThatCouldBeMisreadIsRefused) {
  for (const char* const text :
       {"1,,3", "[1, 3", "1.5", "1x", "0x10,0x20", "N,3", "[[1, 2], [3]]", "9223372036854775808"}) {
    EXPECT_THROW(parse_list(text), InputError) << text;
  }
}

TEST(Spellings, DtypesGoByEachToolsName) {
  for (const char* const text :
       {"float32", "torch.float", "Float", "ScalarType::Float", "FLOAT", "np.float32", "<f4"}) {
    EXPECT_EQ(parse_dtype(text), ScalarType::Float) << text;
  }
  EXPECT_EQ(parse_dtype("torch.long"), ScalarType::Long);
  EXPECT_EQ(parse_dtype("np.float"), ScalarType::Double);
  EXPECT_EQ(parse_dtype("kByte"), ScalarType::Byte);
  EXPECT_EQ(parse_dtype("|b1"), ScalarType::Bool);
  for (const ScalarType dtype : kAll<ScalarType>) EXPECT_EQ(parse_dtype(name_of(dtype)), dtype);
  EXPECT_THROW(parse_dtype("float33"), InputError);
}

TEST(Spellings, NumPyCountsBytesAndSafetensorsBits) {
  EXPECT_EQ(parse_dtype("<i8"), ScalarType::Long);
  EXPECT_EQ(parse_dtype("I8"), ScalarType::Char);
  EXPECT_EQ(parse_dtype("I64"), ScalarType::Long);
  EXPECT_EQ(parse_dtype("F16"), ScalarType::Half);
  EXPECT_EQ(parse_dtype("F8_E4M3"), ScalarType::Float8_e4m3fn);
  for (const char* const text : {"<f16", "F4", "<U4", "i8"}) {
    EXPECT_THROW(parse_dtype(text), InputError) << text;
  }
}

TEST(Spellings, AMemoryFormatHasToSuitTheRank) {
  EXPECT_EQ(parse_memory_format("torch.channels_last", 4), (Dims{0, 2, 3, 1}));
  EXPECT_EQ(parse_memory_format("channels_last_3d", 5), (Dims{0, 2, 3, 4, 1}));
  EXPECT_THROW(parse_memory_format("channels_last", 3), InputError);
}

TEST(Spellings, ADeviceIndexHasToFit) {
  EXPECT_EQ(parse_device("cuda:127"), Device(DeviceType::CUDA, 127));
  EXPECT_THROW(parse_device("cuda:128"), InputError);
  EXPECT_THROW(parse_device("cuda:-1"), InputError);
}

}  // namespace
}  // namespace layoutcheck
