#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

constexpr Device kGpu(DeviceType::CUDA, 1);

class OnDevice : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(device->ledger() == DeviceLedger{}); }

  static Floats fetched(const TensorPtr& tensor) {
    return elements_of(*must(on_device({}, tensor)));
  }

  std::shared_ptr<SimulatedDevice> device = std::make_shared<SimulatedDevice>(2);
  ScopedDeviceAllocator registered{DeviceType::CUDA, device};
};

TEST_F(OnDevice, FactoriesAllocateThere) {
  const TensorPtr sevens = must(full({2}, 7, ScalarType::Float, kGpu));
  EXPECT_TRUE(sevens->is_cuda());
  EXPECT_EQ(sevens->device_index(), 1);
  EXPECT_EQ(fetched(sevens), (Floats{7, 7}));
  EXPECT_EQ(must(ones({}, ScalarType::Int, kGpu))->item<int>(), 1);
  EXPECT_NE(must(empty({0}, ScalarType::Float, kGpu))->data_ptr(), nullptr);
  EXPECT_EQ(verdict(empty({1}, ScalarType::Float, Device(DeviceType::CUDA, 2))), "device-error");
}

TEST_F(OnDevice, AStridedAllocationKeepsItsGaps) {
  for (const Device where : {Device{}, kGpu}) {
    const TensorPtr gapped = must(empty_strided_view({2, 3}, {8, 2}, ScalarType::Float, where));
    EXPECT_EQ(gapped->strides(), (Dims{8, 2}));
    EXPECT_EQ(gapped->storage()->nbytes(), 13 * 4);
    EXPECT_EQ(gapped->device(), where);
  }
  EXPECT_EQ(verdict(empty_strided_view({2}, {-1})), "negative-stride");
}

TEST_F(OnDevice, CopyGoesByLogicalIndexBetweenAnyTwoDevices) {
  for (const Device from : {Device{}, kGpu, Device(DeviceType::CUDA)}) {
    for (const Device to : {Device{}, kGpu}) {
      const TensorPtr source =
          must(must(on_device(from, make_tensor_ptr({2, 2}, counting(4))))->permute({1, 0}));
      const TensorPtr whole = must(full({2, 3}, 9, ScalarType::Float, to));
      ASSERT_TRUE(must(whole->slice(1, 1, 3))->copy_(*source));
      EXPECT_EQ(fetched(whole), (Floats{9, 0, 2, 9, 1, 3}));
    }
  }
}

TEST_F(OnDevice, CopyRefusesAnOverlapAndReportsAFailingDevice) {
  const TensorPtr whole = must(zeros({3}, ScalarType::Float, kGpu));
  EXPECT_EQ(verdict(must(whole->slice(0, 0, 2))->copy_(*must(whole->slice(0, 1, 3)))), "overlap");
  device->fail_nth_call(1);
  EXPECT_EQ(verdict(whole->copy_(*must(zeros({3})))), "device-error");
  const ScopedDeviceAllocator none(DeviceType::CUDA, nullptr);
  EXPECT_EQ(verdict(whole->copy_(*must(zeros({3})))), "no-allocator");
}

TEST_F(OnDevice, ANumberThatNamesNoDeviceTypeIsRefused) {
  const Device invalid(static_cast<DeviceType>(7));
  EXPECT_EQ(verdict(from_blob(nullptr, {1}, ScalarType::Float, invalid)), "device-invalid");
  EXPECT_EQ(verdict(for_blob(nullptr, {}).device(invalid).make_view()), "device-invalid");
  EXPECT_EQ(verdict(empty({1}, ScalarType::Float, invalid)), "device-invalid");
  EXPECT_EQ(verdict(zeros({1}, ScalarType::Float, invalid)), "device-invalid");
  EXPECT_EQ(verdict(clone_tensor_ptr_to(must(zeros({1})), invalid)), "device-invalid");
}

}  // namespace
}  // namespace layoutcheck
