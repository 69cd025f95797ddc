#include <algorithm>

#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

TEST(Tensor, NegativeDimsCountFromTheEnd) {
  const auto tensor = must(empty({2, 3, 4}));
  EXPECT_EQ(tensor->size(-1), 4);
  EXPECT_EQ(tensor->stride(-3), 12);
  EXPECT_EQ(verdict(tensor->size(-4)), "dim-range");
  EXPECT_EQ(verdict(tensor->stride(3)), "dim-range");
}

TEST(Tensor, ContiguousMeansRowMajorButForSizeOneDims) {
  EXPECT_TRUE(must(empty_strided({1, 3}, {1, 1}))->is_contiguous());
  EXPECT_TRUE(must(make_tensor_ptr({0, 3}, nullptr, {1, 0}, {}))->is_contiguous());
  EXPECT_FALSE(must(empty_strided({2, 3}, {1, 2}))->is_contiguous());
}

TEST(Tensor, ResetLetsGoOfTheStorage) {
  const auto tensor = must(zeros({2}));
  const std::weak_ptr storage = tensor->storage();
  tensor->reset();
  EXPECT_FALSE(tensor->defined());
  EXPECT_TRUE(storage.expired());
  EXPECT_EQ(tensor->data_ptr(), nullptr);
}

TEST(View, KeepsItsStridesAndOffset) {
  Floats buffer = counting(12);
  const auto view = view_of(buffer, {2, 2}, {6, 2}, 1);
  EXPECT_EQ(view->storage_offset(), 1);
  EXPECT_FALSE(view->is_dense());
  EXPECT_EQ(view->nbytes(), 16);
  EXPECT_EQ(elements_of(*view), (Floats{1, 3, 7, 9}));
}

TEST(View, NewStridesMustStayInTheStorage) {
  Floats buffer = counting(6);
  const auto view = view_of(buffer, {6}, {1});
  ASSERT_TRUE(view->set_sizes_and_strides({2}, {3}, 2));
  EXPECT_EQ(verdict(view->set_sizes_and_strides({2}, {4})), "out-of-bounds");
  EXPECT_EQ(verdict(view->set_sizes_and_strides({2}, {-1})), "negative-stride");
  EXPECT_EQ(elements_of(*view), (Floats{2, 5}));
}

TEST(View, NewStorageMustHoldItAndBoundsLaterResizes) {
  const auto tensor = must(zeros({6}));
  ASSERT_TRUE(tensor->resize({2}));
  EXPECT_EQ(verdict(tensor->set_storage(storage_of(counting(1)))), "out-of-bounds");
  EXPECT_EQ(verdict(tensor->set_storage(nullptr)), "undefined-tensor");
  ASSERT_TRUE(tensor->set_storage(storage_of(counting(3))));
  EXPECT_EQ(elements_of(*tensor), counting(2));
  EXPECT_EQ(verdict(tensor->resize({4})), "over-capacity");
}

TEST(Copy, MovesEachElementToItsLogicalIndexBetweenAnyOrders) {
  const Dims sizes{3, 67, 66};  // Past one tile.
  Dims from = Dims::iota(3);
  do {
    const auto source = must(make_tensor_ptr(sizes, counting(13266), from));
    Dims to = Dims::iota(3);
    do {
      const auto destination = must(make_tensor_ptr(sizes, Floats(13266), to));
      ASSERT_TRUE(destination->copy_(*source));
      EXPECT_EQ(elements_of(*destination), elements_of(*source));
    } while (std::ranges::next_permutation(to).found);
  } while (std::ranges::next_permutation(from).found);
}

TEST(Copy, LeavesTheGapsAlone) {
  Floats buffer(5, -1);
  ASSERT_TRUE(view_of(buffer, {2, 2}, {3, 1})->copy_(*must(make_tensor_ptr({2, 2}, counting(4)))));
  EXPECT_EQ(buffer, (Floats{0, 1, -1, 2, 3}));
}

TEST(Copy, RefusesAnyOverlapButTheSameViewAndWritesNothing) {
  Floats buffer = counting(6);
  const auto front = view_of(buffer, {3}, {1});
  EXPECT_EQ(verdict(front->copy_(*view_of(buffer, {3}, {1}))), "accepted");
  EXPECT_EQ(verdict(front->copy_(*view_of(buffer, {3}, {1}, 2))), "overlap");
  EXPECT_EQ(verdict(front->copy_(*view_of(buffer, {3}, {2}))), "overlap");
  EXPECT_EQ(verdict(view_of(buffer, {3}, {0})->copy_(*must(ones({3})))), "overlap");
  EXPECT_EQ(buffer, counting(6));
  EXPECT_EQ(verdict(front->copy_(*view_of(buffer, {3}, {1}, 3))), "accepted");
}

TEST(Copy, NeedsTheSameSizesAndDtypeAndData) {
  const auto tensor = must(zeros({2}));
  EXPECT_EQ(verdict(tensor->copy_(*must(zeros({3})))), "sizes-differ");
  EXPECT_EQ(verdict(tensor->copy_(*must(zeros({2}, ScalarType::Int)))), "dtypes-differ");
  EXPECT_EQ(verdict(tensor->copy_(*must(from_blob(nullptr, {2})))), "no-data");
  EXPECT_EQ(verdict(tensor->copy_(Tensor())), "undefined-tensor");
}

}  // namespace
}  // namespace layoutcheck
