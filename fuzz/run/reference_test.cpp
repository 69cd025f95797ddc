// The reference asks the functions behind ATen's operators. Here it is held to the operators.

#include "reference/shapes.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>
#include <gtest/gtest.h>

#include "fuzz/generate/generator.h"
#include "layoutcheck/formats/case_writer.h"
#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

constexpr std::uint64_t kCases = 20'000;

// The meta device makes no quantized tensor.
ScalarType plain_dtype(const Case& test) {
  return has_values(test.dtype_or_default()) ? test.dtype_or_default() : ScalarType::Byte;
}

TEST(Shapes, AnswerAsEmptyPermutedDoes) {
  const Generator generator(1, {.ops = {Op::Validate}});
  Shapes shapes;
  Answer answer;
  std::uint64_t accepted = 0;
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    shapes.empty_permuted({test.sizes, test.dim_order, {}, plain_dtype(test)}, answer);
    const Dims order = test.dim_order.empty() ? Dims::iota(test.sizes.size()) : test.dim_order;
    at::Tensor tensor;
    const bool passed = passes([&] {
      tensor = at::empty_permuted(ref(test.sizes), ref(order),
                                  at::device(at::kMeta).dtype(aten_type(plain_dtype(test))));
    });
    ASSERT_EQ(!answer.refusal, passed) << to_json(test);
    if (!passed) continue;
    ++accepted;
    ASSERT_EQ(answer.strides, Dims(tensor.strides())) << to_json(test);
    ASSERT_EQ(shapes.dense_strides(test.sizes, order).values, answer.strides) << to_json(test);
    ASSERT_EQ(answer.numel, tensor.numel()) << to_json(test);
    ASSERT_EQ(static_cast<std::size_t>(answer.nbytes), tensor.storage().nbytes()) << to_json(test);
  }
  EXPECT_GT(accepted, kCases / 2);
  EXPECT_LT(accepted, kCases * 95 / 100);
}

TEST(Shapes, AnswerAsAsStridedDoesOverARealBuffer) {
  const Generator generator(1, {.ops = {Op::View}, .steps = {}});
  Shapes shapes;
  Answer answer;
  std::uint64_t accepted = 0;
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    // Beside a 0, the operator forgets to look for a negative size. The reference does look.
    if (test.sizes.contains(0) && std::ranges::min(test.sizes) < 0) continue;
    const ScalarType dtype = plain_dtype(test);
    const std::int64_t count =
        std::min<std::int64_t>(test.buffer_bytes.value_or(64), 1 << 16) / item_size(dtype);
    const at::Tensor buffer = at::empty({count}, aten_type(dtype));
    shapes.as_strided({test.sizes, {}, test.strides, dtype, buffer.nbytes(), test.storage_offset},
                      answer);
    at::Tensor view;
    const bool passed = passes(
        [&] { view = buffer.as_strided(ref(test.sizes), ref(test.strides), test.storage_offset); });
    ASSERT_EQ(!answer.refusal, passed) << to_json(test);
    if (!passed) continue;
    ++accepted;
    ASSERT_EQ(answer.strides, Dims(view.strides())) << to_json(test);
    ASSERT_EQ(answer.numel, view.numel()) << to_json(test);
    ASSERT_EQ(shapes.is_dense(test.sizes, test.strides), view.is_non_overlapping_and_dense());
  }
  EXPECT_GT(accepted, kCases / 4);
  EXPECT_LT(accepted, kCases * 95 / 100);
}

TEST(Dtypes, HavePyTorchsNumbersNamesAndSizes) {
  for (const ScalarType dtype : kAll<ScalarType>) {
    EXPECT_EQ(static_cast<std::size_t>(item_size(dtype)), c10::elementSize(aten_type(dtype)));
    EXPECT_EQ(name_of(dtype), c10::getDtypeNames(aten_type(dtype)).first);
  }
}

}  // namespace
}  // namespace layoutcheck::reference
