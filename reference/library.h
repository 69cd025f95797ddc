#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dims.h"

namespace layoutcheck::reference {

/// The version of the LibTorch that this was built with.
std::string libtorch_version();

/// Whether LibTorch was built with CUDA, and finds a GPU.
bool libtorch_has_gpu();
/// Why LibTorch cannot run even a small kernel on a GPU.
std::optional<std::string> find_gpu_fault(DeviceIndex gpu);

/// A tensor of any dtype, as bytes in a buffer that holds it.
struct RawTensor {
  std::span<const std::uint8_t> buffer;
  IntList sizes;
  IntList strides;
  std::int64_t storage_offset;
  std::int64_t itemsize;
};

/// The elements in logical order. If a GPU is named, LibTorch sends the buffer there, packs it
/// there, and brings the result back.
std::vector<std::uint8_t> logical_bytes(const RawTensor& tensor,
                                        std::optional<DeviceIndex> gpu = {});

}  // namespace layoutcheck::reference
