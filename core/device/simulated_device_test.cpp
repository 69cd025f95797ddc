#include "layoutcheck/device/simulated_device.h"

#include "layoutcheck/tensor/test_support.h"

namespace layoutcheck {
namespace {

class Simulated : public testing::Test {
 protected:
  std::shared_ptr<SimulatedDevice> device = std::make_shared<SimulatedDevice>(2);
  ScopedDeviceAllocator registered{DeviceType::CUDA, device};
  TensorPtr host = must(make_tensor_ptr({2, 3}, counting(6), {1, 0}));
};

using SimulatedDeathTest = Simulated;

TEST_F(SimulatedDeathTest, HostCodeThatTouchesItsMemoryFaults) {
  const auto there = must(clone_tensor_ptr_to(host, DeviceType::CUDA));
  EXPECT_DEATH(*there->data_ptr<volatile float>() = 1, "");
}

TEST_F(Simulated, CountsLeaksDoubleFreesAndFreesOnTheWrongIndex) {
  void* const first = device->allocate(8, 0).value();
  void* const second = device->allocate(8, 0).value();
  EXPECT_EQ(device->ledger().live_allocations, 2);
  device->deallocate(first, 0);
  device->deallocate(first, 0);
  device->deallocate(second, 1);
  EXPECT_EQ(device->ledger().double_frees, 1);
  EXPECT_EQ(device->ledger().wrong_index_frees, 1);
}

TEST_F(Simulated, KnowsTheBoundsOfCopiesAndKernelReads) {
  void* const memory = device->allocate(8, 0).value();
  void* const packed = device->allocate(8, 0).value();
  EXPECT_TRUE(device->copy_host_to_device(memory, host->data_ptr(), 8, 0));
  EXPECT_FALSE(device->copy_host_to_device(memory, host->data_ptr(), 9, 0));
  EXPECT_TRUE(device->gather(packed, memory, {1, 2, 4, {2}, {1}}, 0));
  EXPECT_FALSE(device->gather(packed, memory, {1, 2, 4, {2}, {2}}, 0));
  EXPECT_EQ(device->ledger().bad_accesses, 2);
}

TEST_F(Simulated, ATensorComesBackAsItWent) {
  const auto there = must(clone_tensor_ptr_to(host, {DeviceType::CUDA, 1}));
  EXPECT_EQ(there->device(), Device(DeviceType::CUDA, 1));
  const auto back = must(clone_tensor_ptr_to(there, DeviceType::CPU));
  EXPECT_EQ(back->layout(), host->layout());
  EXPECT_EQ(elements_of(*back), elements_of(*host));
}

TEST_F(Simulated, AnEmptyTensorHasDataOnTheDevice) {
  EXPECT_NE(must(clone_tensor_ptr_to(must(from_blob(host->data_ptr(), {0})), DeviceType::CUDA))
                ->data_ptr(),
            nullptr);
}

TEST_F(Simulated, AFailedAllocationOrCopyGivesItsCodeAndLeaksNothing) {
  for (const int nth : {1, 2}) {
    device->fail_nth_call(nth);
    EXPECT_EQ(clone_tensor_ptr_to(host, DeviceType::CUDA).error(),
              (Error{Reason::DeviceError, Error::kNoDim,
                     std::to_underlying(SimulatedDevice::kInjectedFailure)}));
    EXPECT_EQ(device->ledger(), DeviceLedger{});
  }
}

TEST_F(Simulated, ATensorIsFreedThroughTheAllocatorThatMadeIt) {
  auto there = must(clone_tensor_ptr_to(host, DeviceType::CUDA));
  const auto other = std::make_shared<SimulatedDevice>();
  register_device_allocator(other);
  there.reset();
  EXPECT_EQ(device->ledger(), DeviceLedger{});
  EXPECT_EQ(other->ledger(), DeviceLedger{});
}

TEST_F(Simulated, ATransferNeedsDataAnAllocatorAndADeviceThatExists) {
  EXPECT_EQ(verdict(clone_tensor_ptr_to(must(from_blob(nullptr, {2})), DeviceType::CUDA)),
            "no-data");
  EXPECT_EQ(verdict(clone_tensor_ptr_to(host, {DeviceType::CUDA, 2})), "device-error");
  Context shape_only;
  shape_only.shape_only = true;
  const auto too_large = must(empty({1 << 30}, ScalarType::Float, Dynamism::Bound, shape_only));
  EXPECT_EQ(verdict(clone_tensor_ptr_to(too_large, {DeviceType::CUDA, 2})), "device-error");
  const ScopedDeviceAllocator none(DeviceType::CUDA, nullptr);
  EXPECT_EQ(verdict(clone_tensor_ptr_to(host, DeviceType::CUDA)), "no-allocator");
}

}  // namespace
}  // namespace layoutcheck
