#pragma once

#include <cstdint>
#include <limits>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// A build of ExecuTorch. Profiles differ only in their integer widths.
enum class Profile : std::uint8_t { Portable, Portable32, Aten };

constexpr auto names(Profile) { return word_list("portable", "portable32", "aten"); }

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
  return {profile == Profile::Aten ? kMax64 : kMax32, kMax64, kMax64};
}

}  // namespace layoutcheck
