#include "layoutcheck/device/allocator.h"

#include <array>
#include <mutex>
#include <utility>

namespace layoutcheck {
namespace {

constinit std::mutex registry_mutex;
constinit std::array<std::shared_ptr<DeviceAllocator>, kCountOf<DeviceType>> registry;

std::shared_ptr<DeviceAllocator> replace(DeviceType type,
                                         std::shared_ptr<DeviceAllocator> allocator) {
  const std::scoped_lock lock(registry_mutex);
  return std::exchange(registry[index_of(type)], std::move(allocator));
}

}  // namespace

void register_device_allocator(std::shared_ptr<DeviceAllocator> allocator) {
  const DeviceType type = allocator->device_type();
  replace(type, std::move(allocator));
}

std::shared_ptr<DeviceAllocator> get_device_allocator(DeviceType type) {
  const std::scoped_lock lock(registry_mutex);
  return index_of(type) < registry.size() ? registry[index_of(type)] : nullptr;
}

ScopedDeviceAllocator::ScopedDeviceAllocator(DeviceType type,
                                             std::shared_ptr<DeviceAllocator> allocator)
    : type_(type), previous_(replace(type, std::move(allocator))) {}

ScopedDeviceAllocator::~ScopedDeviceAllocator() { replace(type_, std::move(previous_)); }

}  // namespace layoutcheck
