#pragma once

#include <cstdint>

#include "layoutcheck/model/profile.h"

namespace layoutcheck {

/// The integer types of a profile. Layout arithmetic runs in these, as it does in ExecuTorch.
template <class SizeType, class CountType, class BytesType>
struct Widths {
  using Size = SizeType;  ///< Of strides too.
  using Count = CountType;
  using Bytes = BytesType;
};

/// Calls `function` with the `Widths` of a profile.
template <class Function>
[[gnu::always_inline]] constexpr auto with_widths(Profile profile, const Function& function) {
  if (profile == Profile::Portable32) {
    return function(Widths<std::int32_t, std::int32_t, std::uint32_t>{});
  }
  if (has_64_bit_sizes(profile)) {
    return function(Widths<std::int64_t, std::int64_t, std::int64_t>{});
  }
  return function(Widths<std::int32_t, std::int64_t, std::int64_t>{});
}

}  // namespace layoutcheck
