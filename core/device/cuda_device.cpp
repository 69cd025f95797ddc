#include "layoutcheck/device/cuda_device.h"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <atomic>

#include "layoutcheck/device/gather_kernel.h"

namespace layoutcheck {
namespace {

DeviceResult<void> checked(cudaError_t status) {
  if (status == cudaSuccess) return {};
  cudaGetLastError();  // Clears the failure, or the next kernel launch would report it as its own.
  return std::unexpected(static_cast<DeviceCode>(status));
}

class CudaDevice final : public DeviceBackend {
 public:
  explicit CudaDevice(int device_count) : device_count_(device_count) {}

  DeviceResult<void*> allocate(std::size_t nbytes, DeviceIndex index) override {
    void* data = nullptr;
    const auto done = on_device(index, [&] { return cudaMalloc(&data, nbytes); });
    if (!done) return std::unexpected(done.error());
    ++live_allocations_;
    return data;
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

  std::string description(DeviceIndex index) const override {
    cudaDeviceProp properties{};
    const bool known = checked(cudaGetDeviceProperties(&properties, index)).has_value();
    return fmt::format("{} (cuda:{})", known ? properties.name : "unnamed GPU", index);
  }

  int device_count() const override { return device_count_; }
  DeviceLedger ledger() const override { return {.live_allocations = live_allocations_}; }

 private:
  static cudaError_t finished(cudaError_t started) {
    return started == cudaSuccess ? cudaStreamSynchronize(nullptr) : started;
  }

  // Makes the call on GPU `index`, and leaves the thread's current GPU as it was.
  template <class Call>
  DeviceResult<void> on_device(DeviceIndex index, const Call& call) const {
    if (index < 0 || index >= device_count_) return checked(cudaErrorInvalidDevice);
    int previous = 0;
    if (const auto found = checked(cudaGetDevice(&previous)); !found) return found;
    if (previous == index) return checked(call());
    if (const auto moved = checked(cudaSetDevice(index)); !moved) return moved;
    const auto result = checked(call());
    const auto restored = checked(cudaSetDevice(previous));
    return result ? restored : result;
  }

  int device_count_;
  std::atomic<std::int64_t> live_allocations_ = 0;
};

}  // namespace

std::expected<std::shared_ptr<DeviceBackend>, std::string> open_cuda_device(DeviceIndex index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    const bool no_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0;
    return std::unexpected(no_driver ? "no NVIDIA driver is installed"
                                     : cudaGetErrorString(status));
  }
  if (index >= count) {
    return std::unexpected(
        fmt::format("there is no cuda:{}, as the number of GPUs is {}", index, count));
  }
  auto device = std::make_shared<CudaDevice>(count);
  // A GPU can be listed and yet be busy, or out of memory.
  const auto probe = device->allocate(1, index);
  if (!probe) return std::unexpected(cudaGetErrorString(static_cast<cudaError_t>(probe.error())));
  device->deallocate(*probe, index);
  return device;
}

}  // namespace layoutcheck
