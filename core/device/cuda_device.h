#pragma once

#include <expected>
#include <memory>
#include <string>

#include "layoutcheck/device/backend.h"

namespace layoutcheck {

/// The allocator on the CUDA runtime, or why GPU `index` cannot be used. Its codes are
/// `cudaError_t`. It touches no other GPU: any index that the machine has stands for this one.
std::expected<std::shared_ptr<DeviceBackend>, std::string> open_cuda_device(DeviceIndex index = 0);

}  // namespace layoutcheck
