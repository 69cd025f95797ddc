// The reference has a fast path, and runs large cases on metadata. Here it is held to plain calls.

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "fuzz/adapters/libtorch/plain_calls.h"
#include "fuzz/generate/generator.h"
#include "layoutcheck/formats/case_writer.h"
#include "reference/aten.h"
#include "reference/operators.h"
#include "reference/pytorch.h"

namespace layoutcheck::reference {
namespace {

constexpr std::uint64_t kCases = 20'000;

// The meta device makes no quantized tensor.
ScalarType plain_dtype(const Case& test) {
  return has_values(test.dtype_or_default()) ? test.dtype_or_default() : ScalarType::Byte;
}

TEST(CallsDeathTest, HaveNoTf32) {
  const auto exit_with_tf32 = [] {
    at::globalContext().setAllowTF32CuBLAS(true);
    prepare_for_calls();
    std::_Exit(at::globalContext().allowTF32CuDNN() || at::globalContext().allowTF32CuBLAS() ? 1
                                                                                             : 0);
  };
  EXPECT_EXIT(exit_with_tf32(), testing::ExitedWithCode(0), "");
}

TEST(Shapes, AnswerAsEmptyPermutedDoes) {
  const Generator generator(1, {.ops = {Op::Validate}});
  Shapes shapes;
  AtenLayout layout;
  std::uint64_t accepted = 0;
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    shapes.empty_permuted({test.sizes, test.dim_order, {}, plain_dtype(test)}, layout);
    const Dims order = test.dim_order.empty() ? Dims::iota(test.sizes.size()) : test.dim_order;
    at::Tensor tensor;
    const bool passed = passes([&] {
      tensor = at::empty_permuted(ref(test.sizes), ref(order),
                                  at::device(at::kMeta).dtype(aten_type(plain_dtype(test))));
    });
    ASSERT_EQ(!layout.refusal, passed) << dump(test);
    if (!passed) continue;
    ++accepted;
    ASSERT_EQ(layout.strides, Dims(tensor.strides())) << dump(test);
    ASSERT_EQ(dense_strides(test.sizes, order).values, layout.strides) << dump(test);
    ASSERT_EQ(layout.numel, tensor.numel()) << dump(test);
    ASSERT_EQ(static_cast<std::size_t>(layout.nbytes), tensor.storage().nbytes()) << dump(test);
  }
  EXPECT_GT(accepted, kCases / 2);
  EXPECT_LT(accepted, kCases * 95 / 100);
}

TEST(Shapes, AnswerAsAsStridedDoesOverARealBuffer) {
  const Generator generator(1, {.ops = {Op::View}, .steps = {}});
  Shapes shapes;
  AtenLayout layout;
  std::uint64_t accepted = 0;
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    const ScalarType dtype = plain_dtype(test);
    const std::int64_t count =
        std::min<std::int64_t>(test.buffer_bytes.value_or(64), 1 << 16) / item_size(dtype);
    const at::Tensor buffer = at::empty({count}, aten_type(dtype));
    reference::Shapes::as_strided(
        {test.sizes, {}, test.strides, dtype, buffer.nbytes(), test.storage_offset}, layout);
    at::Tensor view;
    const bool passed = passes(
        [&] { view = buffer.as_strided(ref(test.sizes), ref(test.strides), test.storage_offset); });
    ASSERT_EQ(!layout.refusal, passed) << dump(test);
    if (!passed) continue;
    ++accepted;
    ASSERT_EQ(layout.strides, Dims(view.strides())) << dump(test);
    ASSERT_EQ(layout.numel, view.numel()) << dump(test);
    ASSERT_EQ(shapes.is_dense(test.sizes, test.strides), view.is_non_overlapping_and_dense());
  }
  EXPECT_GT(accepted, kCases / 4);
  EXPECT_LT(accepted, kCases * 95 / 100);
}

// LAYOUTCHECK_TEST_CASES=1000000 runs the long form.
TEST(Reference, EqualsAPlainSequenceOfPublicCallsWithAndWithoutData) {
  const char* const asked = std::getenv("LAYOUTCHECK_TEST_CASES");
  const std::uint64_t wanted = asked != nullptr ? std::stoull(asked) : kCases;
  const Generator generator(1, {.profiles = {kAll<Profile>.begin(), kAll<Profile>.end()}});
  PyTorch reference;
  std::uint64_t compared = 0;
  std::uint64_t with_elements = 0;
  Outcome outcome;
  for (std::uint64_t index = 0; compared < wanted; ++index) {
    const Case test = generator.make(index);
    if (test.then.empty() || !suits_plain_calls(test)) continue;
    ++compared;
    Outcome plain = run_plain_calls(test);
    for (const DataUse data : {DataUse::Elements, DataUse::None}) {
      reference.run(test, data, &outcome);
      // Where the reference gives no elements, PyTorch leaves them unspecified.
      if (!outcome.elements) plain.elements.reset();
      with_elements += outcome.elements ? 1 : 0;
      outcome.dtype.reset();
      outcome.device.reset();
      outcome.digest.reset();
      outcome.earlier_digests.clear();
      ASSERT_TRUE(outcome == plain) << dump(test) << '\n' << dump(outcome) << '\n' << dump(plain);
    }
  }
  EXPECT_GT(with_elements, compared / 3);
}

TEST(Dtypes, HavePyTorchsNumbersNamesAndSizes) {
  for (const ScalarType dtype : kAll<ScalarType>) {
    EXPECT_EQ(static_cast<std::size_t>(item_size(dtype)), c10::elementSize(aten_type(dtype)));
    EXPECT_EQ(name_of(dtype), c10::getDtypeNames(aten_type(dtype)).first);
  }
}

}  // namespace
}  // namespace layoutcheck::reference
