// For tests: LibTorch's interface with a pretend GPU, whose addresses crash the host if it reads
// them. Every tensor is on it, but for a blob of host memory. STAND_IN_FAULT plants a bug in
// `clone`:
//
//   lazy   it copies nothing, if the block that was freed last is of the right size
//   fatal  it returns an error, and so does every later copy
//   picky  it returns an error, and that is all

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <set>
#include <string_view>
#include <utility>

namespace {

constexpr std::int32_t kCpu = 0;
constexpr std::int32_t kCuda = 1;
constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62U;
using List = const std::int64_t*;

std::set<void*>& host_tensors() {
  static std::set<void*> tensors;
  return tensors;
}

std::set<void*>& allocated_tensors() {
  static std::set<void*> tensors;
  return tensors;
}

void* last_freed = nullptr;
bool is_lost = false;

bool has_fault(std::string_view name) {
  const char* const fault = std::getenv("STAND_IN_FAULT");
  return fault != nullptr && fault == name;
}

void* other_side(void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ kDeviceBit);
}

template <class... Arguments>
std::int32_t libtorch(const char* name, Arguments... arguments) {
  return reinterpret_cast<std::int32_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <class Value>
Value get(const char* name, void* tensor) {
  Value value{};
  libtorch(name, tensor, &value);
  return value;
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
  const auto error = libtorch(__func__, rank, sizes, strides, dtype, kCpu, -1, made);
  if (error == 0) allocated_tensors().insert(*made);
  return error;
}

std::int32_t aoti_torch_clone(void* source, void** made) {
  is_lost |= has_fault("fatal");
  if (is_lost || has_fault("picky")) return 1;
  const auto bytes_of = [](void* tensor) {
    return get<std::int64_t>("aoti_torch_get_storage_size", tensor);
  };
  if (has_fault("lazy") && last_freed != nullptr && bytes_of(last_freed) == bytes_of(source)) {
    *made = std::exchange(last_freed, nullptr);
    return 0;
  }
  return libtorch(__func__, source, made);
}

std::int32_t aoti_torch_copy_(void* to, void* from, std::int32_t is_async) {
  return is_lost ? 1 : libtorch(__func__, to, from, is_async);
}

std::int32_t aoti_torch_delete_tensor_object(void* tensor) {
  host_tensors().erase(tensor);
  if (allocated_tensors().erase(tensor) > 0) std::swap(tensor, last_freed);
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
