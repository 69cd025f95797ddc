#include "layoutcheck/tensor/storage.h"

#include <cstddef>
#include <cstdlib>

namespace layoutcheck {

Result<StoragePtr> allocate_storage(std::int64_t nbytes) {
  if (nbytes == 0) return std::make_shared<Storage>(nullptr, 0);
  void* const data =
      std::in_range<std::size_t>(nbytes) ? std::malloc(static_cast<std::size_t>(nbytes)) : nullptr;
  if (data == nullptr) return refuse(Reason::OutOfMemory, nbytes);
  return std::make_shared<Storage>(data, nbytes, Device{}, [](void* owned) { std::free(owned); });
}

StoragePtr placeholder_storage(std::int64_t nbytes, Device device) {
  static std::max_align_t untouched;
  return std::make_shared<Storage>(nbytes == 0 && device.is_cpu() ? nullptr : &untouched, nbytes,
                                   device);
}

}  // namespace layoutcheck
