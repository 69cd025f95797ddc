#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// The rules that a tensor is held to: those of a build of ExecuTorch, or PyTorch's.
enum class Profile : std::uint8_t { Portable, Portable32, Aten, PyTorch };

constexpr auto names(Profile) { return word_list("portable", "portable32", "aten", "pytorch"); }

/// These differ only in their integer widths.
inline constexpr std::array kExecuTorchProfiles{Profile::Portable, Profile::Portable32,
                                                Profile::Aten};

constexpr bool has_64_bit_sizes(Profile profile) { return profile >= Profile::Aten; }

/// The most dims that the library takes in profile `pytorch`.
inline constexpr std::size_t kMaxPyTorchRank = 64;

/// The portable runtime on the machine that this is compiled for.
inline constexpr Profile kNativeProfile =
    sizeof(void*) == 4 ? Profile::Portable32 : Profile::Portable;

/// The largest values that a profile's types hold.
struct ProfileLimits {
  std::int64_t size;  ///< Of a size or a stride.
  std::int64_t numel;
  std::int64_t nbytes;

  constexpr bool holds(std::int64_t size_or_stride) const {
    return size_or_stride <= size && size_or_stride >= -size - 1;
  }
};

constexpr ProfileLimits limits_of(Profile profile) {
  constexpr std::int64_t kMax32 = std::numeric_limits<std::int32_t>::max();
  constexpr std::int64_t kMax64 = std::numeric_limits<std::int64_t>::max();
  if (profile == Profile::Portable32) {
    return {kMax32, kMax32, std::numeric_limits<std::uint32_t>::max()};
  }
  return {has_64_bit_sizes(profile) ? kMax64 : kMax32, kMax64, kMax64};
}

}  // namespace layoutcheck
