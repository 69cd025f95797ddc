#include "fuzz/kinds/tensors/round_trip_checker.h"

#include "fuzz/run/source.h"
#include "layoutcheck/device/simulated_device.h"
#include "layoutcheck/tensor.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

// How the first trip that fails does so, or "clean".
std::string first_failure(const std::shared_ptr<DeviceBackend>& device, DeviceCalls calls = {}) {
  RoundTripChecker checker(device, 1, false, 4096, std::move(calls));
  const CaseSource source =
      random_tensors(Generator(1, {.ops = {Op::FromBlob, Op::View}, .steps = {}}), 1000, 4096);
  AnyCase test;
  for (std::uint64_t index = 0; index < source.size; ++index) {
    source.make(index, test);
    if (const auto failure = checker.check_one(test).grade.failure) {
      return fmt::format("{} {}", failure->call, failure->symptom);
    }
  }
  return "clean";
}

std::string first_failure(DeviceCalls calls) {
  return first_failure(std::make_shared<SimulatedDevice>(2), std::move(calls));
}

TEST(RoundTrip, TheLibraryIsClean) { EXPECT_EQ(first_failure(DeviceCalls{}), "clean"); }

TEST(RoundTrip, FindsAShortCopy) {
  struct ShortCopy : SimulatedDevice {
    DeviceResult<void> copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                           DeviceIndex index) override {
      return SimulatedDevice::copy_host_to_device(to, from, nbytes - (nbytes / 64), index);
    }
  };
  EXPECT_EQ(first_failure(std::make_shared<ShortCopy>()), "to-device wrong-elements");
}

TEST(RoundTrip, FindsALeak) {
  struct Leak : SimulatedDevice {
    void deallocate(void*, DeviceIndex) override {}
  };
  EXPECT_TRUE(first_failure(std::make_shared<Leak>()).ends_with("device-misuse"));
}

TEST(RoundTrip, FindsAFreeOnTheWrongIndex) {
  struct FreesOnZero : SimulatedDevice {
    void deallocate(void* data, DeviceIndex) override { SimulatedDevice::deallocate(data, 0); }
  };
  EXPECT_TRUE(first_failure(std::make_shared<FreesOnZero>()).ends_with("device-misuse"));
}

TEST(RoundTrip, FindsALeakOnlyOnTheWayOutOfAFailedCopy) {
  const auto device = std::make_shared<SimulatedDevice>(2);
  const auto transfer = [&](const TensorPtr& tensor, Device to) {
    auto result = clone_tensor_ptr_to(tensor, to);
    if (!result && result.error().reason == Reason::DeviceError && to.index == 1) {
      std::ignore = device->allocate(1, to.index);
    }
    return result;
  };
  EXPECT_EQ(first_failure(device, {.transfer = transfer}), "failed-transfer device-misuse");
}

TEST(RoundTrip, FindsADroppedOrder) {
  const auto transfer = [](const TensorPtr& tensor, Device to) -> Result<TensorPtr> {
    const auto moved = clone_tensor_ptr_to(tensor, to);
    LAYOUTCHECK_TRY(moved);
    return make_tensor_ptr(*moved, {}, Dims::iota(tensor->sizes().size()));
  };
  EXPECT_EQ(first_failure({.transfer = transfer}), "to-device wrong-layout");
}

// The same mistake on the way back undoes it, so only the device's own reading can see it.
TEST(RoundTrip, FindsBytesSentInRowMajorOrderUnderTheRightStrides) {
  const auto transfer = [](const TensorPtr& tensor, Device to) -> Result<TensorPtr> {
    if (to.is_cpu() || !tensor->is_cpu() || tensor->is_empty() || tensor->data_ptr() == nullptr) {
      return clone_tensor_ptr_to(tensor, to);
    }
    const auto rows = must(empty(tensor->sizes(), tensor->dtype()));
    LAYOUTCHECK_TRY(rows->copy_(*tensor));
    return clone_tensor_ptr_to(must(make_tensor_ptr(rows, {}, tensor->dim_order())), to);
  };
  EXPECT_EQ(first_failure({.transfer = transfer}), "to-device wrong-elements");
}

TEST(RoundTrip, FindsALostDeviceLabel) {
  const auto alias = [](const TensorPtr& tensor) {
    return make_tensor_ptr(tensor->sizes(), tensor->data_ptr(), tensor->dim_order(), {},
                           tensor->dtype(), {}, Dynamism::Bound, nullptr, tensor->context());
  };
  EXPECT_EQ(first_failure({.alias = alias}), "device-alias wrong-device");
}

}  // namespace
}  // namespace layoutcheck
