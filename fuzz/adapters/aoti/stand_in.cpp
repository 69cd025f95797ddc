// For tests: LibTorch's interface with a pretend GPU, whose addresses crash the host if it reads
// them. Every tensor is on it, but for a blob of host memory.

#include <dlfcn.h>

#include <cstdint>
#include <set>

namespace {

constexpr std::int32_t kCpu = 0;
constexpr std::int32_t kCuda = 1;
constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62U;
using List = const std::int64_t*;

std::set<void*>& host_tensors() {
  static std::set<void*> tensors;
  return tensors;
}

void* other_side(void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ kDeviceBit);
}

template <class... Arguments>
std::int32_t libtorch(const char* name, Arguments... arguments) {
  return reinterpret_cast<std::int32_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

extern "C" {

std::int32_t aoti_torch_create_tensor_from_blob(void* data, std::int64_t rank, List sizes,
                                                List strides, std::int64_t offset,
                                                std::int32_t dtype, std::int32_t device,
                                                std::int32_t, void** made) {
  const auto error = libtorch(__func__, device == kCpu ? data : other_side(data), rank, sizes,
                              strides, offset, dtype, kCpu, -1, made);
  if (error == 0 && device == kCpu) host_tensors().insert(*made);
  return error;
}

std::int32_t aoti_torch_empty_strided(std::int64_t rank, List sizes, List strides,
                                      std::int32_t dtype, std::int32_t, std::int32_t, void** made) {
  return libtorch(__func__, rank, sizes, strides, dtype, kCpu, -1, made);
}

std::int32_t aoti_torch_delete_tensor_object(void* tensor) {
  host_tensors().erase(tensor);
  return libtorch(__func__, tensor);
}

std::int32_t aoti_torch_get_data_ptr(void* tensor, void** data) {
  const auto error = libtorch(__func__, tensor, data);
  if (!host_tensors().contains(tensor)) *data = other_side(*data);
  return error;
}

std::int32_t aoti_torch_get_device_type(void* tensor, std::int32_t* device) {
  *device = host_tensors().contains(tensor) ? kCpu : kCuda;
  return 0;
}
}
