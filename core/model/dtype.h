#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// ExecuTorch's scalar types, with PyTorch's numbers.
// clang-format off
enum class ScalarType : std::int8_t {
  Byte, Char, Short, Int, Long, Half, Float, Double, ComplexHalf, ComplexFloat, ComplexDouble,
  Bool, QInt8, QUInt8, QInt32, BFloat16, QUInt4x2, QUInt2x4, Bits1x8, Bits2x4, Bits4x2, Bits8,
  Bits16, Float8_e5m2, Float8_e4m3fn, Float8_e5m2fnuz, Float8_e4m3fnuz, UInt16, UInt32, UInt64,
};
// clang-format on

constexpr auto names(ScalarType) {
  return word_list("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64",
                   "complex32", "complex64", "complex128", "bool", "qint8", "quint8", "qint32",
                   "bfloat16", "quint4x2", "quint2x4", "bits1x8", "bits2x4", "bits4x2", "bits8",
                   "bits16", "float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz",
                   "uint16", "uint32", "uint64");
}

/// False for a number that names no dtype.
constexpr bool is_valid(ScalarType dtype) { return index_of(dtype) < kCountOf<ScalarType>; }

/// The bytes in one element of a valid dtype.
constexpr std::int64_t item_size(ScalarType dtype) {
  constexpr std::array<std::uint8_t, kCountOf<ScalarType>> kBytes{
      1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 2, 4, 8};
  return kBytes[index_of(dtype)];
}

/// The dtypes that can be filled and cast. The others are only laid out and copied.
inline constexpr std::array kValueTypes{
    ScalarType::Bool,   ScalarType::Byte, ScalarType::Char,     ScalarType::Short,
    ScalarType::Int,    ScalarType::Long, ScalarType::UInt16,   ScalarType::UInt32,
    ScalarType::UInt64, ScalarType::Half, ScalarType::BFloat16, ScalarType::Float,
    ScalarType::Double};

constexpr bool is_floating(ScalarType dtype) {
  using enum ScalarType;
  return dtype == Half || dtype == BFloat16 || dtype == Float || dtype == Double;
}

constexpr bool is_unsigned(ScalarType dtype) {
  using enum ScalarType;
  return dtype == Byte || dtype == UInt16 || dtype == UInt32 || dtype == UInt64;
}

/// Of the complex dtypes that operators compute with.
constexpr bool is_complex(ScalarType dtype) {
  return dtype == ScalarType::ComplexFloat || dtype == ScalarType::ComplexDouble;
}

constexpr bool has_values(ScalarType dtype) {
  using enum ScalarType;
  return is_floating(dtype) || is_unsigned(dtype) || dtype == Bool || dtype == Char ||
         dtype == Short || dtype == Int || dtype == Long;
}

/// A number to fill a tensor with. `1` and `1.0` differ, as they do in PyTorch.
using Scalar = std::variant<std::int64_t, double>;

}  // namespace layoutcheck
