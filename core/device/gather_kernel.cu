#include "layoutcheck/device/gather_kernel.h"

namespace layoutcheck {
namespace {

__global__ void gather_kernel(unsigned char* to, const unsigned char* from, GatherPlan plan) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < plan.numel;
       i += threads) {
    // Byte by byte: one kernel then serves every dtype and alignment.
    const unsigned char* const element = from + gather_offset(plan, i);
    for (std::int64_t byte = 0; byte < plan.itemsize; ++byte) {
      to[(i * plan.itemsize) + byte] = element[byte];
    }
  }
}

}  // namespace

cudaError_t launch_gather(void* to, const void* from, const GatherPlan& plan) {
  constexpr int kThreads = 256;
  constexpr std::int64_t kMostBlocks = 64;
  const std::int64_t blocks = (plan.numel + kThreads - 1) / kThreads;
  gather_kernel<<<static_cast<unsigned>(blocks < kMostBlocks ? blocks : kMostBlocks), kThreads>>>(
      static_cast<unsigned char*>(to), static_cast<const unsigned char*>(from), plan);
  return cudaGetLastError();
}

}  // namespace layoutcheck
