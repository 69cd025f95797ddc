#pragma once

#include <cstdint>
#include <optional>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// Says whether a dense tensor can have this layout, and if so gives its order and strides.
/// Never aborts, throws or allocates. Unlike a factory, it refuses a stride that would wrap.
Result<Layout> validate_layout_args(const LayoutArgs& args, Profile profile) noexcept;

/// The same, with the lists apart. It is inline, since passing three of them by value is slow.
[[gnu::always_inline]] inline Result<Layout> validate_tensor_layout(
    IntList sizes, IntList dim_order = {}, IntList strides = {},
    Profile profile = kNativeProfile) noexcept {
  return validate_layout_args({sizes, dim_order, strides}, profile);
}

/// The same, and returns the byte count. A buffer length, if given, is exactly that count.
Result<std::int64_t> validate_tensor_layout(IntList sizes, IntList dim_order, IntList strides,
                                            ScalarType dtype,
                                            std::optional<std::int64_t> buffer_bytes = {},
                                            Profile profile = kNativeProfile) noexcept;

}  // namespace layoutcheck
