#pragma once

#include <bit>
#include <cstdint>

// The two 16-bit float types. Both round to nearest, ties to even.

namespace layoutcheck {

/// IEEE 754 binary16.
struct Half {
  Half() = default;
  constexpr explicit Half(float value) {
    const auto single = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = single & 0x7FFFFFFFU;
    std::uint32_t rounded = 0;
    if (magnitude > 0x7F800000U) {  // NaN
      rounded = 0x7E00U;
    } else if (magnitude >= 0x477FF000U) {  // From 65520 up, the nearest is infinity.
      rounded = 0x7C00U;
    } else if (magnitude < 0x38800000U) {
      // Subnormal. Floats near 0.5 are 2^-24 apart, as these are, so the addition does the
      // rounding.
      rounded = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FFU;
    } else {
      rounded = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13U & 1U)) >> 13U;
    }
    bits = static_cast<std::uint16_t>((single >> 16U & 0x8000U) | rounded);
  }

  constexpr explicit operator float() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const float value = magnitude >= 0x7C00U ? std::bit_cast<float>(0x7F800000U | magnitude << 13U)
                                             : std::bit_cast<float>(magnitude << 13U) * 0x1p112F;
    return (bits & 0x8000U) != 0 ? -value : value;
  }

  std::uint16_t bits;
};

/// The upper half of a float32.
struct BFloat16 {
  BFloat16() = default;
  constexpr explicit BFloat16(float value) {
    const auto single = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (single & 0x7FFFFFFFU) > 0x7F800000U;
    bits = static_cast<std::uint16_t>(is_nan ? 0x7FC0U
                                             : (single + 0x7FFFU + (single >> 16U & 1U)) >> 16U);
  }

  constexpr explicit operator float() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U);
  }

  std::uint16_t bits;
};

}  // namespace layoutcheck
