#pragma once

#include <cstdint>

// The index code of the gather kernel. nvcc compiles it for the GPU, and the simulated device runs
// the same lines, so it keeps to what both can take: C++17, and no standard containers.

#ifdef __CUDACC__
#define LAYOUTCHECK_HOST_DEVICE __host__ __device__
#else
#define LAYOUTCHECK_HOST_DEVICE
#endif

namespace layoutcheck {

/// How to read a tensor by its strides. It is passed to the kernel by value.
struct GatherPlan {
  static constexpr int kMaxDims = 16;

  int rank = 0;
  std::int64_t numel = 0;
  std::int64_t itemsize = 0;
  std::int64_t sizes[kMaxDims] = {};    // NOLINT(modernize-avoid-c-arrays)
  std::int64_t strides[kMaxDims] = {};  // NOLINT(modernize-avoid-c-arrays)
};

/// How many bytes after the first element the one with this row-major index lies.
LAYOUTCHECK_HOST_DEVICE inline std::int64_t gather_offset(const GatherPlan& plan,
                                                          std::int64_t index) {
  std::int64_t offset = 0;
  for (int dim = plan.rank - 1; dim >= 0; --dim) {
    offset += index % plan.sizes[dim] * plan.strides[dim];
    index /= plan.sizes[dim];
  }
  return offset * plan.itemsize;
}

}  // namespace layoutcheck
