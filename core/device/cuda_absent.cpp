#include "layoutcheck/device/cuda_device.h"

namespace layoutcheck {

std::expected<std::shared_ptr<DeviceBackend>, std::string> open_cuda_device(DeviceIndex) {
  return std::unexpected(
      "this build has no CUDA code, since no nvcc was found when it was configured");
}

}  // namespace layoutcheck
