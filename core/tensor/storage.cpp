#include "layoutcheck/tensor/storage.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "layoutcheck/device/allocator.h"

namespace layoutcheck {

Result<StoragePtr> allocate_storage(std::int64_t nbytes) {
  if (nbytes == 0) return std::make_shared<Storage>(nullptr, 0);
  void* const data =
      std::in_range<std::size_t>(nbytes) ? std::malloc(static_cast<std::size_t>(nbytes)) : nullptr;
  if (data == nullptr) return refuse(Reason::OutOfMemory, nbytes);
  return std::make_shared<Storage>(data, nbytes, Device{}, [](void* owned) { std::free(owned); });
}

Result<StoragePtr> allocate_storage(std::int64_t nbytes, Device device) {
  if (device.is_cpu()) return allocate_storage(nbytes);
  LAYOUTCHECK_TRY(check_device(device));
  const auto allocator = get_device_allocator(device.type);
  if (!allocator) return refuse(Reason::NoAllocator);
  if (!std::in_range<std::size_t>(nbytes)) return refuse(Reason::OutOfMemory, nbytes);
  // CUDA answers a request for no bytes with null, and a device tensor always has data.
  const auto memory =
      allocator->allocate(std::max(static_cast<std::size_t>(nbytes), 1UZ), device.index);
  if (!memory) return refuse(Reason::DeviceError, std::to_underlying(memory.error()));
  return std::make_shared<Storage>(*memory, nbytes, device, [allocator, device](void* data) {
    allocator->deallocate(data, device.index);
  });
}

StoragePtr placeholder_storage(std::int64_t nbytes, Device device) {
  static std::max_align_t untouched;
  return std::make_shared<Storage>(nbytes == 0 && device.is_cpu() ? nullptr : &untouched, nbytes,
                                   device);
}

}  // namespace layoutcheck
