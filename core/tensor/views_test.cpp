#include "layoutcheck/tensor/test_support.h"

// The fuzzer compares these calls with PyTorch's. These tests cover what a case cannot show.

namespace layoutcheck {
namespace {

TensorPtr two_by_three() { return must(make_tensor_ptr({2, 3}, counting(6))); }

TEST(Views, ShareTheStorageAndKeepItAlive) {
  TensorPtr source = two_by_three();
  const TensorPtr column = must(must(source->permute({1, 0}))->slice(0, 1, 2));
  source->mutable_data_ptr<float>()[4] = 9;
  source.reset();
  EXPECT_EQ(elements_of(*column), (Floats{1, 9}));
  EXPECT_EQ(column->storage_offset(), 1);
}

TEST(Views, AReshapeCopiesOnlyWhenNoStridesWillDo) {
  const TensorPtr source = two_by_three();
  const TensorPtr transposed = must(source->permute({-1, 0}));
  EXPECT_EQ(must(source->reshape({-1}))->storage(), source->storage());
  EXPECT_NE(must(transposed->reshape({-1}))->storage(), source->storage());
  EXPECT_EQ(elements_of(*must(transposed->reshape({6}))), (Floats{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(verdict(transposed->view({6})), "needs-copy");
}

TEST(Views, EachRefusalNamesItsCause) {
  const TensorPtr source = two_by_three();
  EXPECT_EQ(verdict(source->permute({0, 0})), "axes-invalid");
  EXPECT_EQ(verdict(source->slice(2, 0, 1)), "dim-range");
  EXPECT_EQ(verdict(source->slice(0, 0, 1, 0)), "slice-step");
  EXPECT_EQ(source->expand({4, 3}).error().message(), "dim 0 cannot expand from size 2 to 4");
  EXPECT_EQ(verdict(source->reshape({-1, 4})), "reshape-sizes");
  EXPECT_EQ(verdict(source->as_strided({6}, {1}, 1)), "out-of-bounds");
  EXPECT_EQ(verdict(Tensor().permute({})), "undefined-tensor");
  EXPECT_EQ(verdict(must(from_blob(nullptr, {2, 65536, 65536}))->permute({0, 1, 2})),
            "stride-overflow");
}

TEST(Tensor, CloneContiguousIsAlwaysARowMajorCopy) {
  const TensorPtr source = two_by_three();
  const TensorPtr clone = must(must(source->permute({1, 0}))->clone_contiguous());
  EXPECT_EQ(clone->strides(), (Dims{2, 1}));
  EXPECT_EQ(elements_of(*clone), (Floats{0, 3, 1, 4, 2, 5}));
  EXPECT_NE(must(source->clone_contiguous())->const_data_ptr(), source->const_data_ptr());
}

TEST(Tensor, AnswersToExecuTorchsNames) {
  const TensorPtr tensor = must(zeros({2}, ScalarType::Short, Dynamism::Static));
  EXPECT_EQ(tensor->scalar_type(), ScalarType::Short);
  EXPECT_EQ(tensor->element_size(), 2);
  EXPECT_EQ(tensor->shape_dynamism(), Dynamism::Static);
  EXPECT_EQ(tensor->const_data_ptr<std::int16_t>()[1], 0);
  EXPECT_FALSE(tensor->is_cuda());
}

TEST(Tensor, AnItemNeedsOneElementAndACastThatIsAllowed) {
  const TensorPtr last = must(two_by_three()->as_strided({}, {}, 5));
  EXPECT_EQ(last->item<double>(), 5.0);
  EXPECT_EQ(verdict(last->item<int>()), "cast-not-allowed");
  EXPECT_EQ(verdict(two_by_three()->item<float>()), "not-one-element");
  EXPECT_EQ(verdict(must(from_blob(nullptr, {1}))->item<float>()), "no-data");
}

}  // namespace
}  // namespace layoutcheck
