// What a round trip cannot show of the CUDA allocator: its error codes, and that it recovers.

#include "layoutcheck/device/cuda_device.h"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace layoutcheck {
namespace {

constexpr DeviceCode kCudaErrorMemoryAllocation{2};
constexpr DeviceCode kCudaErrorInvalidDevice{101};

int count_failures(DeviceBackend& gpu) {
  int failures = 0;
  const auto expect = [&](bool holds, std::string_view claim) {
    fmt::print("{}: {}\n", holds ? "ok" : "FAILED", claim);
    failures += holds ? 0 : 1;
  };
  expect(gpu.allocate(std::size_t{1} << 50U, 0) == std::unexpected(kCudaErrorMemoryAllocation),
         "a petabyte is refused with CUDA's code");
  expect(gpu.allocate(1, static_cast<DeviceIndex>(gpu.device_count())) ==
             std::unexpected(kCudaErrorInvalidDevice),
         "an index past the last GPU is refused");

  const std::array<std::int16_t, 6> rows{1, 2, 3, 4, 5, 6};
  std::array<std::int16_t, 6> columns{};
  void* const source = gpu.allocate(sizeof rows, 0).value_or(nullptr);
  void* const packed = gpu.allocate(sizeof rows, 0).value_or(nullptr);
  const GatherPlan transpose{
      .rank = 2, .numel = 6, .itemsize = 2, .sizes = {3, 2}, .strides = {1, 3}};
  expect(gpu.copy_host_to_device(source, rows.data(), sizeof rows, 0) &&
             gpu.gather(packed, source, transpose, 0) &&
             gpu.copy_device_to_host(columns.data(), packed, sizeof columns, 0),
         "calls work after those failures");
  expect(columns == std::array<std::int16_t, 6>{1, 4, 2, 5, 3, 6},
         "the kernel reads by the strides");
  expect(gpu.ledger().live_allocations == 2, "live allocations are counted");
  gpu.deallocate(source, 0);
  gpu.deallocate(packed, 0);
  expect(gpu.ledger().live_allocations == 0, "and so are frees");
  return failures;
}

}  // namespace
}  // namespace layoutcheck

int main() {
  const auto gpu = layoutcheck::open_cuda_device();
  if (!gpu) {
    fmt::print("no usable GPU: {}\n", gpu.error());
    return 3;
  }
  return layoutcheck::count_failures(**gpu) == 0 ? 0 : 1;
}
