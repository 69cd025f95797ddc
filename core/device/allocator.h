#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <memory>

#include "layoutcheck/model/device.h"

namespace layoutcheck {

/// An allocator's own number for a failure, such as a `cudaError_t`.
enum class DeviceCode : std::int32_t {};

template <class T>
using DeviceResult = std::expected<T, DeviceCode>;

/// The memory of one type of device. Copies are complete when they return.
class DeviceAllocator {
 public:
  virtual ~DeviceAllocator() = default;

  virtual DeviceType device_type() const = 0;
  /// Memory aligned for any dtype. `nbytes` is at least 1.
  virtual DeviceResult<void*> allocate(std::size_t nbytes, DeviceIndex index) = 0;
  virtual void deallocate(void* data, DeviceIndex index) = 0;
  virtual DeviceResult<void> copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                                 DeviceIndex index) = 0;
  virtual DeviceResult<void> copy_device_to_host(void* to, const void* from, std::size_t nbytes,
                                                 DeviceIndex index) = 0;
};

/// Makes `allocator`, which is not null, the one for its device type. A tensor keeps the allocator
/// that it came from alive, and frees through it. Thread-safe, as is all of the registry.
void register_device_allocator(std::shared_ptr<DeviceAllocator> allocator);

/// The allocator for a device type, or null.
std::shared_ptr<DeviceAllocator> get_device_allocator(DeviceType type);

/// Registers an allocator, or with null none, until the end of the scope.
class ScopedDeviceAllocator {
 public:
  ScopedDeviceAllocator(DeviceType type, std::shared_ptr<DeviceAllocator> allocator);
  ScopedDeviceAllocator(const ScopedDeviceAllocator&) = delete;
  ScopedDeviceAllocator& operator=(const ScopedDeviceAllocator&) = delete;
  ~ScopedDeviceAllocator();

 private:
  DeviceType type_;
  std::shared_ptr<DeviceAllocator> previous_;
};

}  // namespace layoutcheck
