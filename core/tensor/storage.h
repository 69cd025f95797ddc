#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "layoutcheck/model/device.h"
#include "layoutcheck/tensor/error.h"

namespace layoutcheck {

/// Called with the data pointer when its last owner goes.
using Deleter = std::function<void(void*)>;

/// A buffer that tensors share.
class Storage {
 public:
  Storage(void* data, std::int64_t nbytes, Device device = {}, Deleter deleter = nullptr)
      : data_(data), nbytes_(nbytes), device_(device), deleter_(std::move(deleter)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (deleter_) deleter_(data_);
  }

  void* data() const { return data_; }
  std::int64_t nbytes() const { return nbytes_; }
  Device device() const { return device_; }

 private:
  void* data_;
  std::int64_t nbytes_;
  Device device_;
  Deleter deleter_;
};

using StoragePtr = std::shared_ptr<Storage>;

/// Uninitialised CPU memory. Zero bytes have null data.
Result<StoragePtr> allocate_storage(std::int64_t nbytes);

/// Uninitialised memory on any device. Off the CPU it comes from the registered allocator, and is
/// never null.
Result<StoragePtr> allocate_storage(std::int64_t nbytes, Device device);

/// Refuses a device whose type is a number that names none.
inline Status check_device(Device device) {
  if (!device.is_valid()) return refuse(Reason::DeviceInvalid, std::to_underlying(device.type));
  return {};
}

/// Stands for an allocation in a shape-only context. Its data is null exactly where a real
/// allocation's would be, and must not be touched.
StoragePtr placeholder_storage(std::int64_t nbytes, Device device = {});

}  // namespace layoutcheck
