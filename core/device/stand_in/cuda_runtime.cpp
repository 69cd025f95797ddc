// GPUs in host memory, which fail as the CUDA runtime's documentation says. Set by the environment:
//
//   STAND_IN_GPUS=N          how many there are
//   STAND_IN_FREE_GPU=N      another process holds every other one
//   STAND_IN_KERNEL_ERROR=N  the error of a gather of 3 dims; from 700 up, every later call has it
//   STAND_IN_MEMORY=N        the largest allocation, in bytes
//   STAND_IN_LAZY_KERNEL=1   a gather writes nothing to a block that has been used before

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <utility>
#include <vector>

#include "layoutcheck/device/gather_kernel.h"

namespace {

int current_gpu = 0;
cudaError_t lasting_error = cudaSuccess;

// As on a GPU, a block that was freed is given out again, with the bytes that it had.
struct Block {
  std::vector<std::byte> bytes;
  bool is_free = false;
  bool is_reused = false;
};

std::list<Block>& blocks() {
  static std::list<Block> all;
  return all;
}

Block& block_at(const void* data) {
  return *std::ranges::find(blocks(), data, [](const Block& block) { return block.bytes.data(); });
}

int setting(const char* name, int by_default) {
  const char* const text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : by_default;
}

// A call that needs a context opens one on the current GPU.
cudaError_t use_context() {
  const bool is_free = setting("STAND_IN_FREE_GPU", current_gpu) == current_gpu;
  return is_free ? lasting_error : cudaErrorDevicesUnavailable;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 13'000;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = setting("STAND_IN_GPUS", 1);
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {"a stand-in for a GPU"};
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t) { return "from the stand-in"; }
cudaError_t cudaGetLastError() { return lasting_error; }
cudaError_t cudaStreamSynchronize(void*) { return use_context(); }

cudaError_t cudaSetDevice(int device) {
  current_gpu = device;
  return use_context();
}

cudaError_t cudaMalloc(void** data, std::size_t nbytes) {
  if (const cudaError_t error = use_context()) return error;
  if (std::cmp_greater(nbytes, setting("STAND_IN_MEMORY", 1 << 30))) return cudaError_t{2};
  const auto freed = std::ranges::find_if(blocks(), [&](const Block& block) {
    return block.is_free && block.bytes.size() == nbytes + 1;
  });
  const bool is_reused = freed != blocks().end();
  Block& block = is_reused ? *freed : blocks().emplace_front(std::vector<std::byte>(nbytes + 1));
  block.is_free = false;
  block.is_reused = is_reused;
  *data = block.bytes.data();
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  block_at(data).is_free = true;
  return use_context();
}

cudaError_t cudaMemset(void* data, int value, std::size_t nbytes) {
  if (const cudaError_t error = use_context()) return error;
  std::memset(data, value, nbytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t nbytes, cudaMemcpyKind) {
  if (const cudaError_t error = use_context()) return error;
  std::memcpy(to, from, nbytes);
  return cudaSuccess;
}

cudaError_t layoutcheck::launch_gather(void* to, const void* from, const GatherPlan& plan) {
  if (const cudaError_t error = use_context()) return error;
  if (const cudaError_t error{setting("STAND_IN_KERNEL_ERROR", 0)};
      error != cudaSuccess && plan.rank == 3) {
    if (error < cudaErrorIllegalAddress) return error;
    lasting_error = error;  // The launch itself has returned by the time that the kernel fails.
    return cudaSuccess;
  }
  if (setting("STAND_IN_LAZY_KERNEL", 0) != 0 && block_at(to).is_reused) return cudaSuccess;
  for (std::int64_t i = 0; i < plan.numel; ++i) {
    std::memcpy(static_cast<char*>(to) + (i * plan.itemsize),
                static_cast<const char*>(from) + gather_offset(plan, i), plan.itemsize);
  }
  return cudaSuccess;
}
