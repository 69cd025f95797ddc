#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "layoutcheck/device/backend.h"

namespace layoutcheck {

/// A device in host memory that is stricter than a real one. Its pointers lie in pages with no
/// access rights, so host code that touches them faults, and it checks every access's bounds.
class SimulatedDevice : public DeviceBackend {
 public:
  static constexpr DeviceCode kOutOfMemory{1};
  static constexpr DeviceCode kNoSuchDevice{2};
  static constexpr DeviceCode kBadAccess{3};
  static constexpr DeviceCode kInjectedFailure{4};
  /// The bytes that can be live at once.
  static constexpr std::size_t kCapacity = std::size_t{256} << 20U;

  /// By default every index that a case can name exists.
  explicit SimulatedDevice(int device_count = 128) : device_count_(device_count) {}
  ~SimulatedDevice() override;

  DeviceResult<void*> allocate(std::size_t nbytes, DeviceIndex index) override;
  void deallocate(void* data, DeviceIndex index) override;
  DeviceResult<void> copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                         DeviceIndex index) override;
  DeviceResult<void> copy_device_to_host(void* to, const void* from, std::size_t nbytes,
                                         DeviceIndex index) override;
  DeviceResult<void> gather(void* to, const void* from, const GatherPlan& plan,
                            DeviceIndex index) override;
  std::string description(DeviceIndex) const override { return "simulated device (no GPU)"; }
  int device_count() const override { return device_count_; }
  DeviceLedger ledger() const override;

  /// Makes the nth allocation or copy from now fail, counting from 1.
  void fail_nth_call(std::int64_t n);
  /// Calls off such a failure. Returns whether it had happened.
  bool stop_failing();

 private:
  struct Allocation {
    std::vector<std::byte> bytes;
    DeviceIndex index;
  };

  DeviceResult<void> begin_call(DeviceIndex index);
  std::optional<std::size_t> find_room(std::size_t from, std::size_t nbytes) const;
  /// The host bytes behind a device range, or null if no one allocation holds it.
  std::byte* translate(const void* pointer, std::int64_t skip, std::size_t nbytes,
                       DeviceIndex index);

  mutable std::mutex mutex_;
  int device_count_;
  std::byte* address_space_ = nullptr;
  std::size_t next_offset_ = 0;
  std::map<std::size_t, Allocation> allocations_;  // By offset in the address space.
  DeviceLedger ledger_;
  std::int64_t calls_until_failure_ = 0;
};

}  // namespace layoutcheck
