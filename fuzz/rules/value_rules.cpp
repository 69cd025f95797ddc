#include "fuzz/rules/value_rules.h"

#include <utility>

#include "reference/dtypes.h"

namespace layoutcheck {
namespace {

// PyTorch skips a range check for a single element. The rules do not depend on the count.
constexpr std::int64_t kSeveral = 2;

std::optional<ValueRefusal> check_fill(const Case& test, ScalarType dtype) {
  const Scalar value = test.fill_value();
  const auto* const integer = std::get_if<std::int64_t>(&value);
  if (!has_values(dtype) ||
      (integer == nullptr && !reference::can_cast(ScalarType::Double, dtype))) {
    return {{Reason::CastNotAllowed}};
  }
  // PyTorch lets a small negative number wrap into an unsigned dtype.
  const bool wraps = integer != nullptr && *integer < 0 && is_unsigned(dtype);
  if (!wraps && reference::takes_values(test, kSeveral)) return std::nullopt;
  return {{Reason::ValueRange,
           integer != nullptr && (dtype == ScalarType::Half || dtype == ScalarType::UInt64)}};
}

std::optional<ValueRefusal> check_integers(const Case& test, ScalarType dtype) {
  if (!has_values(dtype)) return {{Reason::CastNotAllowed}};
  if (!reference::takes_values(test, kSeveral)) return {{Reason::ValueRange}};
  if (!is_floating(dtype)) return std::nullopt;
  // PyTorch only warns of a range in which a float skips integers.
  const std::int64_t exact = std::int64_t{1} << reference::precision_of(dtype);
  if (test.low < -exact || test.high - 1 > exact) return {{Reason::ValueRange}};
  return std::nullopt;
}

}  // namespace

std::optional<ValueRefusal> check_cast(ScalarType from, ScalarType to) {
  const bool have_values = has_values(from) && has_values(to);
  if (from == to || (have_values && reference::can_cast(from, to))) return std::nullopt;
  return {{Reason::CastNotAllowed, have_values && is_unsigned(to) && to != ScalarType::Byte}};
}

std::optional<ValueRefusal> check_values(const Case& test) {
  const ScalarType dtype = test.dtype_or_default();
  switch (test.op) {
    case Op::Validate:
    case Op::FromBlob:
    case Op::Empty:
    case Op::FromBytes:
    case Op::View: return std::nullopt;
    case Op::FromValues: return check_cast(test.source_dtype, dtype);
    case Op::Zeros:
    case Op::Ones:
    case Op::Full: return check_fill(test, dtype);
    case Op::Rand:
    case Op::Randn:
      if (is_floating(dtype)) return std::nullopt;
      return {{Reason::CastNotAllowed, has_values(dtype)}};
    case Op::Randint: return check_integers(test, dtype);
  }
  std::unreachable();
}

}  // namespace layoutcheck
