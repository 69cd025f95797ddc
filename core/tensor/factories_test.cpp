#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

using enum ScalarType;
using Bytes = std::vector<std::uint8_t>;

TEST(PointerFactory, BorrowsAndKeepsEveryArgument) {
  Floats data = counting(6);
  const auto tensor = must(make_tensor_ptr({2, 3}, static_cast<void*>(data.data()), {1, 0}, {1, 2},
                                           Int, {DeviceType::CUDA, 2}, Dynamism::Static));
  EXPECT_EQ(tensor->data_ptr(), data.data());
  EXPECT_EQ(tensor->layout(), (Layout{{2, 3}, {1, 0}, {1, 2}, 6}));
  EXPECT_EQ(tensor->dtype(), Int);
  EXPECT_EQ(tensor->device_type(), DeviceType::CUDA);
  EXPECT_EQ(tensor->device_index(), 2);
  EXPECT_EQ(tensor->dynamism(), Dynamism::Static);
}

TEST(PointerFactory, TheShortFormIsRowMajorFloat32AndTakesNull) {
  const auto tensor = must(make_tensor_ptr({2, 3}, nullptr));
  EXPECT_EQ(tensor->strides(), (Dims{3, 1}));
  EXPECT_EQ(tensor->dtype(), Float);
  EXPECT_EQ(tensor->data_ptr(), nullptr);
  EXPECT_EQ(tensor->nbytes(), 24);
}

TEST(PointerFactory, AByteVectorIsRawFloat32WhileABytePointerIsUint8) {
  Bytes bytes(8);
  EXPECT_EQ(must(make_tensor_ptr({8}, bytes.data()))->dtype(), Byte);
  EXPECT_EQ(must(make_tensor_ptr({2}, bytes))->dtype(), Float);
  EXPECT_EQ(verdict(make_tensor_ptr({8}, bytes)), "buffer-size");
  EXPECT_EQ(must(make_tensor_ptr<std::uint8_t>({8}, bytes))->dtype(), Byte);
}

TEST(PointerFactory, TakesExecuTorchsListTypes) {
  const std::vector<std::int32_t> sizes{2, 3};
  const std::vector<std::uint8_t> order{1, 0};
  EXPECT_EQ(must(make_tensor_ptr(sizes, nullptr, order, {}))->strides(), (Dims{1, 2}));
}

TEST(PointerFactory, KeepsAWrappedStrideUnlessTheContextIsStrict) {
  const Dims sizes{2, 65536, 65536};
  Context context(Profile::Portable);
  EXPECT_EQ(must(for_blob(nullptr, sizes).context(context).make_tensor_ptr())->strides(),
            (Dims{0, 65536, 1}));
  context.stride_rule = checked_strides;
  EXPECT_EQ(verdict(for_blob(nullptr, sizes).context(context).make_tensor_ptr()),
            "stride-overflow");
}

TEST(PointerFactory, AnInvalidDtypeNumberIsAnError) {
  const auto invalid = static_cast<ScalarType>(99);
  EXPECT_EQ(verdict(from_blob(nullptr, {2}, invalid)), "dtype-invalid");
  EXPECT_EQ(verdict(for_blob(nullptr, {2}, invalid).strides({1}).make_view()), "dtype-invalid");
  EXPECT_EQ(verdict(make_tensor_ptr({1.0F}, invalid)), "dtype-invalid");
  EXPECT_EQ(verdict(zeros({2}, invalid)), "dtype-invalid");
  EXPECT_EQ(verdict(rand({2}, invalid)), "dtype-invalid");
  EXPECT_EQ(verdict(clone_tensor_ptr(must(zeros({2})), invalid)), "dtype-invalid");
}

TEST(Deleter, RunsExactlyOnceWhenTheLastAliasGoes) {
  float element = 7;
  std::vector<void*> deleted;
  auto tensor = must(from_blob(&element, {1}, Float, {}, [&](void* p) { deleted.push_back(p); }));
  auto alias = must(make_tensor_ptr(tensor, {1, 1}));
  tensor.reset();
  EXPECT_TRUE(deleted.empty());
  alias.reset();
  EXPECT_EQ(deleted, std::vector<void*>{&element});
}

TEST(Deleter, DoesNotRunIfTheFactoryRefuses) {
  int runs = 0;
  EXPECT_FALSE(from_blob(nullptr, {2}, {3}, Float, {}, [&](void*) { ++runs; }));
  EXPECT_EQ(runs, 0);
}

TEST(ValueFactory, OwnsTheVectorWithoutCopyingIt) {
  Floats data = counting(6);
  const void* const start = data.data();
  const auto tensor = must(make_tensor_ptr({2, 3}, std::move(data), {1, 0}));
  EXPECT_EQ(tensor->data_ptr(), start);
  EXPECT_EQ(elements_of(*tensor), (Floats{0, 2, 4, 1, 3, 5}));
}

TEST(ValueFactory, NeedsExactlyOneValueForEachElement) {
  EXPECT_EQ(verdict(make_tensor_ptr({2, 3}, counting(5))), "buffer-size");
  EXPECT_EQ(verdict(make_tensor_ptr({2, 3}, counting(7))), "buffer-size");
}

TEST(ValueFactory, CastsOnlyWherePyTorchAllows) {
  EXPECT_EQ(elements_of(*must(make_tensor_ptr({2}, {1, -2}, {}, {}, Float))), (Floats{1, -2}));
  EXPECT_EQ(verdict(make_tensor_ptr({1}, {1.5F}, {}, {}, Int)), "cast-not-allowed");
  EXPECT_EQ(verdict(make_tensor_ptr({1}, {1}, {}, {}, Bool)), "cast-not-allowed");
}

TEST(ValueFactory, HasOneDimensionalAndScalarForms) {
  EXPECT_EQ(must(make_tensor_ptr(counting(4)))->sizes(), Dims{4});
  EXPECT_EQ(elements_of<int>(*must(make_tensor_ptr({4, 5, 6}))), (std::vector{4, 5, 6}));
  EXPECT_EQ(elements_of<bool>(*must(make_tensor_ptr(std::vector{true, false}))),
            (std::vector{true, false}));
  const auto scalar = must(make_tensor_ptr(2.5));
  EXPECT_EQ(scalar->dim(), 0);
  EXPECT_EQ(scalar->dynamism(), Dynamism::Static);
  EXPECT_EQ(*scalar->data_ptr<double>(), 2.5);
}

TEST(ByteFactory, TakesALayoutAndHasNullDataForNoBytes) {
  EXPECT_EQ(must(make_tensor_ptr({2, 3}, Bytes(12), {1, 0}, {}, Short))->strides(), (Dims{1, 2}));
  EXPECT_EQ(must(make_tensor_ptr({0}, Bytes{}))->data_ptr(), nullptr);
}

TEST(FromBlob, TakesStridesOrNone) {
  Floats data = counting(6);
  EXPECT_EQ(elements_of(*must(from_blob(data.data(), {2, 3}))), data);
  EXPECT_EQ(must(from_blob(data.data(), {2, 3}, {1, 2}))->dim_order(), (Dims{1, 0}));
}

TEST(ForBlob, WantsABufferOfAtLeastTheByteCount) {
  EXPECT_EQ(verdict(for_blob(nullptr, {3}).type(Short).buffer_bytes(7).make_tensor_ptr()),
            "accepted");
  EXPECT_EQ(verdict(for_blob(nullptr, {3}).type(Short).buffer_bytes(5).make_tensor_ptr()),
            "buffer-size");
}

TEST(ForBlob, PassesOnTheDeviceDynamismAndDeleter) {
  int runs = 0;
  auto tensor = must(for_blob(nullptr, {3})
                         .device(DeviceType::CUDA)
                         .dynamism(Dynamism::Unbound)
                         .deleter([&](void*) { ++runs; })
                         .make_tensor_ptr());
  EXPECT_FALSE(tensor->is_cpu());
  EXPECT_EQ(tensor->dynamism(), Dynamism::Unbound);
  tensor.reset();
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace layoutcheck
