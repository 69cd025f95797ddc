#include "layoutcheck/device/cuda_device.h"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "layoutcheck/device/gather_kernel.h"

namespace layoutcheck {
namespace {

constexpr int kFiller = 0xA5;

// What a kernel's own code can cause. Each fails every later call until the process ends.
constexpr std::array kKernelBugs{cudaErrorIllegalAddress,     cudaErrorAssert,
                                 cudaErrorHardwareStackError, cudaErrorIllegalInstruction,
                                 cudaErrorMisalignedAddress,  cudaErrorInvalidAddressSpace,
                                 cudaErrorInvalidPc,          cudaErrorLaunchFailure};

std::string error_text(cudaError_t status) {
  return fmt::format("CUDA error {}: {}", static_cast<int>(status), cudaGetErrorString(status));
}

class CudaDevice final : public DeviceBackend {
 public:
  CudaDevice(DeviceIndex gpu, int device_count) : gpu_(gpu), device_count_(device_count) {}

  DeviceResult<void*> allocate(std::size_t nbytes, DeviceIndex index) override {
    void* data = nullptr;
    const auto done = on_device(index, [&] { return cudaMalloc(&data, nbytes); });
    if (!done) return std::unexpected(done.error());
    ++live_allocations_;
    // The block may still hold the right bytes of an earlier tensor, and hide an unwritten one.
    const auto filled = on_device(index, [&] { return cudaMemset(data, kFiller, nbytes); });
    if (filled) return data;
    deallocate(data, index);
    return std::unexpected(filled.error());
  }

  // A free has no caller to report to, so one that fails shows in the ledger as a leak.
  void deallocate(void* data, DeviceIndex index) override {
    if (on_device(index, [&] { return cudaFree(data); })) --live_allocations_;
  }

  DeviceResult<void> copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                         DeviceIndex index) override {
    // From pageable memory, cudaMemcpy can return before the bytes are on the device.
    return on_device(
        index, [&] { return finished(cudaMemcpy(to, from, nbytes, cudaMemcpyHostToDevice)); });
  }

  DeviceResult<void> copy_device_to_host(void* to, const void* from, std::size_t nbytes,
                                         DeviceIndex index) override {
    return on_device(index, [&] { return cudaMemcpy(to, from, nbytes, cudaMemcpyDeviceToHost); });
  }

  DeviceResult<void> gather(void* to, const void* from, const GatherPlan& plan,
                            DeviceIndex index) override {
    if (plan.numel == 0) return {};
    return on_device(index, [&] { return finished(launch_gather(to, from, plan)); });
  }

  std::string description(DeviceIndex) const override {
    cudaDeviceProp properties{};
    const bool known = cudaGetDeviceProperties(&properties, gpu_) == cudaSuccess;
    return fmt::format("{} (cuda:{})", known ? properties.name : "unnamed GPU", gpu_);
  }

  std::optional<DeviceFault> fault() const override {
    const cudaError_t status = first_fault_;
    if (status == cudaSuccess) return std::nullopt;
    return DeviceFault{error_text(status), std::ranges::count(kKernelBugs, status) > 0};
  }

  int device_count() const override { return device_count_; }
  DeviceLedger ledger() const override { return {.live_allocations = live_allocations_}; }

 private:
  static cudaError_t finished(cudaError_t started) {
    return started == cudaSuccess ? cudaStreamSynchronize(nullptr) : started;
  }

  // The thread's earlier GPU is not restored: cudaSetDevice would open a context on it, and fail if
  // it is busy.
  template <class Call>
  DeviceResult<void> on_device(DeviceIndex index, const Call& call) {
    const bool exists = index >= 0 && index < device_count_;
    cudaError_t status = exists ? cudaSetDevice(gpu_) : cudaErrorInvalidDevice;
    if (status == cudaSuccess) status = call();
    if (status == cudaSuccess) return {};
    cudaGetLastError();  // Clears the failure, or the next kernel launch would report it as its
                         // own.
    if (exists && status != cudaErrorInvalidValue) {
      cudaError_t none = cudaSuccess;
      first_fault_.compare_exchange_strong(none, status);
    }
    return std::unexpected(static_cast<DeviceCode>(status));
  }

  DeviceIndex gpu_;
  int device_count_;
  std::atomic<cudaError_t> first_fault_ = cudaSuccess;
  std::atomic<std::int64_t> live_allocations_ = 0;
};

}  // namespace

std::expected<std::shared_ptr<DeviceBackend>, std::string> open_cuda_device(DeviceIndex index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    const bool no_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0;
    return std::unexpected(no_driver ? "no NVIDIA driver is installed" : error_text(status));
  }
  if (index >= count) {
    return std::unexpected(
        fmt::format("there is no cuda:{}, as the number of GPUs is {}", index, count));
  }
  auto device = std::make_shared<CudaDevice>(index, count);
  // A GPU can be listed and yet be busy, or out of memory.
  const auto probe = device->allocate(1, index);
  if (!probe) return std::unexpected(error_text(static_cast<cudaError_t>(probe.error())));
  device->deallocate(*probe, index);
  return device;
}

}  // namespace layoutcheck
