#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "layoutcheck/device/allocator.h"
#include "layoutcheck/device/gather.h"

namespace layoutcheck {

/// What has been done with a device's memory.
struct DeviceLedger {
  std::int64_t live_allocations = 0;
  std::int64_t double_frees = 0;  ///< Frees of a pointer that is not live.
  std::int64_t wrong_index_frees = 0;
  std::int64_t bad_accesses = 0;  ///< Copies and reads outside a live allocation.

  friend bool operator==(const DeviceLedger&, const DeviceLedger&) = default;
};

/// An error that says nothing of the arguments of the call that met it, so that no later result of
/// the device can be graded.
struct DeviceFault {
  std::string message;
  bool is_kernel_bug = false;  ///< Otherwise the machine or the build is to blame.
};

/// An allocator whose device can also read a tensor by its strides, as round trips need.
class DeviceBackend : public DeviceAllocator {
 public:
  DeviceType device_type() const final { return DeviceType::CUDA; }

  /// Names the device for a report.
  virtual std::string description(DeviceIndex index) const = 0;
  virtual int device_count() const = 0;
  virtual DeviceLedger ledger() const = 0;
  /// The first one, if there has been any.
  virtual std::optional<DeviceFault> fault() const { return std::nullopt; }
  /// Packs the elements of `from` into `to` in logical order. Both are device memory.
  virtual DeviceResult<void> gather(void* to, const void* from, const GatherPlan& plan,
                                    DeviceIndex index) = 0;
};

}  // namespace layoutcheck
