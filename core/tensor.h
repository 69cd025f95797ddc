#pragma once

// The whole tensor library.

#include "layoutcheck/device/allocator.h"         // IWYU pragma: export
#include "layoutcheck/device/simulated_device.h"  // IWYU pragma: export
#include "layoutcheck/tensor/factories.h"         // IWYU pragma: export
#include "layoutcheck/tensor/filled.h"            // IWYU pragma: export
#include "layoutcheck/tensor/on_device.h"         // IWYU pragma: export
#include "layoutcheck/tensor/steps.h"             // IWYU pragma: export
#include "layoutcheck/tensor/validate.h"          // IWYU pragma: export
