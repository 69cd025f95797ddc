#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "layoutcheck/model/dtype.h"
#include "layoutcheck/tensor/half.h"

// The C++ types of the dtypes that have values, and conversions between them.

namespace layoutcheck {

template <class T>
concept ShortFloat = std::same_as<T, Half> || std::same_as<T, BFloat16>;

template <class T>
concept FloatValue = ShortFloat<T> || std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Value = FloatValue<T> || (std::integral<T> && sizeof(T) <= 8 && !std::is_const_v<T>);

template <Value T>
inline constexpr ScalarType kDtypeOf = [] {
  constexpr bool kSigned = std::is_signed_v<T>;
  if (std::same_as<T, bool>) return ScalarType::Bool;
  if (std::same_as<T, Half>) return ScalarType::Half;
  if (std::same_as<T, BFloat16>) return ScalarType::BFloat16;
  if (std::same_as<T, float>) return ScalarType::Float;
  if (std::same_as<T, double>) return ScalarType::Double;
  if (sizeof(T) == 1) return kSigned ? ScalarType::Char : ScalarType::Byte;
  if (sizeof(T) == 2) return kSigned ? ScalarType::Short : ScalarType::UInt16;
  if (sizeof(T) == 4) return kSigned ? ScalarType::Int : ScalarType::UInt32;
  return kSigned ? ScalarType::Long : ScalarType::UInt64;
}();

/// Calls `function` with a value of the C++ type of a dtype that has values.
template <class Function>
constexpr auto with_value_type(ScalarType dtype, const Function& function) {
  switch (dtype) {
    case ScalarType::Bool: return function(bool{});
    case ScalarType::Byte: return function(std::uint8_t{});
    case ScalarType::Char: return function(std::int8_t{});
    case ScalarType::Short: return function(std::int16_t{});
    case ScalarType::Int: return function(std::int32_t{});
    case ScalarType::Long: return function(std::int64_t{});
    case ScalarType::UInt16: return function(std::uint16_t{});
    case ScalarType::UInt32: return function(std::uint32_t{});
    case ScalarType::UInt64: return function(std::uint64_t{});
    case ScalarType::Half: return function(Half{});
    case ScalarType::BFloat16: return function(BFloat16{});
    case ScalarType::Double: return function(double{});
    default: return function(float{});
  }
}

/// Whether elements may be cast: to their own dtype, or where PyTorch's `canCast` allows it.
constexpr bool can_cast(ScalarType from, ScalarType to) {
  if (from == to) return true;
  return has_values(from) && has_values(to) && to != ScalarType::Bool &&
         (is_floating(to) || !is_floating(from));
}

/// Converts as PyTorch does. A float never becomes an integer, the one conversion that could be
/// undefined.
template <Value To, Value From>
  requires(FloatValue<To> || !FloatValue<From>)
constexpr To convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (ShortFloat<To> || ShortFloat<From>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Reads an element of a buffer of any alignment. Any byte but 0 is a true bool.
template <Value T>
T load(const void* buffer, std::int64_t index) {
  std::conditional_t<std::same_as<T, bool>, std::uint8_t, T> value;
  std::memcpy(&value, static_cast<const std::byte*>(buffer) + (index * std::int64_t{sizeof(T)}),
              sizeof(T));
  return static_cast<T>(value);
}

/// Writes an element of a buffer of any alignment.
template <Value T>
void store(void* buffer, std::int64_t index, T value) {
  std::memcpy(static_cast<std::byte*>(buffer) + (index * std::int64_t{sizeof(T)}), &value,
              sizeof(T));
}

/// Casts `count` packed elements between two dtypes that have values and that `can_cast`.
void cast_elements(std::int64_t count, void* to, ScalarType to_dtype, const void* from,
                   ScalarType from_dtype);

}  // namespace layoutcheck
