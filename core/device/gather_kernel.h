#pragma once

#include <cuda_runtime_api.h>

#include "layoutcheck/device/gather.h"

namespace layoutcheck {

/// Starts the gather on the current GPU's default stream. The plan has at least one element.
cudaError_t launch_gather(void* to, const void* from, const GatherPlan& plan);

}  // namespace layoutcheck
