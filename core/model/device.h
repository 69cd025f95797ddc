#pragma once

#include <cstdint>
#include <string>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

enum class DeviceType : std::uint8_t { CPU, CUDA };

constexpr auto names(DeviceType) { return word_list("cpu", "cuda"); }

/// As wide as ExecuTorch's.
using DeviceIndex = std::int8_t;

/// Where a tensor's data lives.
struct Device {
  constexpr Device(DeviceType device_type = DeviceType::CPU, DeviceIndex device_index = 0)
      : type(device_type), index(device_index) {}

  constexpr bool is_cpu() const { return type == DeviceType::CPU; }
  constexpr bool is_cuda() const { return type == DeviceType::CUDA; }
  /// False if `type` is a number that names no device type.
  constexpr bool is_valid() const { return is_cpu() || is_cuda(); }
  friend constexpr bool operator==(Device, Device) = default;

  DeviceType type;
  DeviceIndex index;
};

/// "cpu", "cuda" or "cuda:N".
inline std::string format_as(Device device) {
  std::string text(name_of(device.type));
  if (device.index != 0) text.append(":").append(std::to_string(device.index));
  return text;
}

}  // namespace layoutcheck
