#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

using enum ScalarType;

TensorPtr column_major() { return must(make_tensor_ptr({2, 3}, counting(6), {1, 0})); }

TEST(Alias, OutlivesItsSource) {
  const auto alias = must(make_tensor_ptr(must(make_tensor_ptr({2, 3}, counting(6))), {3, 2}));
  EXPECT_EQ(elements_of(*alias), counting(6));
}

TEST(Alias, KeepsTheOrderOnlyAtTheSameRank) {
  EXPECT_EQ(must(make_tensor_ptr(column_major()))->layout(), column_major()->layout());
  EXPECT_EQ(must(make_tensor_ptr(column_major(), {2, 2}))->dim_order(), (Dims{1, 0}));
  EXPECT_EQ(must(make_tensor_ptr(column_major(), {1, 2, 3}))->dim_order(), (Dims{0, 1, 2}));
}

TEST(Alias, OfABareTensorBorrowsAndRunsItsOwnDeleter) {
  const auto source = column_major();
  int runs = 0;
  auto alias = must(make_tensor_ptr(*source, {6}, {}, {}, [&](void*) { ++runs; }));
  EXPECT_EQ(alias->data_ptr(), source->data_ptr());
  EXPECT_EQ(source->storage().use_count(), 1);
  alias.reset();
  EXPECT_EQ(runs, 1);
}

TEST(Alias, OfADenseViewKeepsItsOffset) {
  Floats buffer = counting(8);
  EXPECT_EQ(elements_of(*must(make_tensor_ptr(view_of(buffer, {4}, {1}, 3), {2}))), (Floats{3, 4}));
}

TEST(Resize, KeepsTheOrderAndTheCapacity) {
  const auto tensor = column_major();
  ASSERT_TRUE(resize_tensor_ptr(tensor, {1, 2}));
  ASSERT_TRUE(resize_tensor_ptr(tensor, {3, 2}));
  EXPECT_EQ(tensor->strides(), (Dims{1, 3}));
}

TEST(Resize, ChangesNothingWhenItFails) {
  const auto tensor = column_major();
  EXPECT_EQ(verdict(resize_tensor_ptr(tensor, {7, 1})), "over-capacity");
  EXPECT_EQ(verdict(resize_tensor_ptr(tensor, {6})), "rank-change");
  EXPECT_EQ(verdict(resize_tensor_ptr(tensor, {1, -1})), "negative-size");
  EXPECT_EQ(tensor->layout(), column_major()->layout());
  EXPECT_EQ(elements_of(*tensor), elements_of(*column_major()));
}

TEST(Clone, HasItsOwnDataInTheSameLayout) {
  const auto source = column_major();
  const auto clone = must(clone_tensor_ptr(*source));
  EXPECT_NE(clone->data_ptr(), source->data_ptr());
  EXPECT_EQ(clone->layout(), source->layout());
  EXPECT_EQ(elements_of(*clone), elements_of(*source));
}

TEST(Clone, KeepsNullDataAndThenChecksNoCast) {
  const auto clone = must(clone_tensor_ptr(must(from_blob(nullptr, {4})), Int));
  EXPECT_EQ(clone->data_ptr(), nullptr);
  EXPECT_EQ(clone->dtype(), Int);
}

TEST(Clone, PacksAViewAndCastsIt) {
  Floats buffer = counting(9);
  const auto clone = must(clone_tensor_ptr(view_of(buffer, {2, 2}, {1, 4}, 1), Double));
  EXPECT_EQ(clone->strides(), (Dims{1, 2}));
  EXPECT_EQ(elements_of<double>(*clone), (std::vector<double>{1, 5, 2, 6}));
}

TEST(Steps, RefuseANullOrResetTensor) {
  for (const TensorPtr& tensor : {TensorPtr(), std::make_shared<Tensor>()}) {
    EXPECT_EQ(verdict(make_tensor_ptr(tensor)), "undefined-tensor");
    EXPECT_EQ(verdict(resize_tensor_ptr(tensor, {})), "undefined-tensor");
    EXPECT_EQ(verdict(clone_tensor_ptr(tensor)), "undefined-tensor");
    EXPECT_EQ(verdict(clone_tensor_ptr_to(tensor, DeviceType::CUDA)), "undefined-tensor");
  }
}

}  // namespace
}  // namespace layoutcheck
