#include "fuzz/rules/value_rules.h"

#include <cmath>

#include "reference/dtypes.h"

namespace layoutcheck {
namespace {

ValueRuling rule_fill(Scalar value, ScalarType dtype) {
  const bool fills = reference::fills(value, dtype);
  const auto* const integer = std::get_if<std::int64_t>(&value);
  if (!has_values(dtype) ||
      (integer == nullptr && !reference::can_cast(ScalarType::Double, dtype))) {
    return {Reason::CastNotAllowed, fills};
  }
  // PyTorch lets a small negative number wrap into an unsigned dtype.
  if (!fills || (integer != nullptr && *integer < 0 && is_unsigned(dtype))) {
    return {Reason::ValueRange, fills};
  }
  return {};
}

ValueRuling rule_integers(std::int64_t low, std::int64_t high, ScalarType dtype) {
  const bool draws = reference::draws_integers(low, high, dtype);
  if (!has_values(dtype)) return {Reason::CastNotAllowed, draws};
  if (!draws) return {Reason::ValueRange, false};
  if (!is_floating(dtype)) return {};
  // PyTorch only warns of a range in which a float skips integers.
  const std::int64_t exact = std::int64_t{1} << reference::precision_of(dtype);
  return low < -exact || high - 1 > exact ? ValueRuling{Reason::ValueRange} : ValueRuling{};
}

ValueRuling rule_floats(ScalarType dtype, bool draws) {
  return {is_floating(dtype) ? std::nullopt : std::optional(Reason::CastNotAllowed), draws};
}

}  // namespace

ValueRuling rule_cast(ScalarType from, ScalarType to) {
  const bool allowed =
      from == to || (has_values(from) && has_values(to) && reference::can_cast(from, to));
  return {allowed ? std::nullopt : std::optional(Reason::CastNotAllowed),
          reference::casts(from, to)};
}

ValueRuling rule_values(const Case& test) {
  const ScalarType dtype = test.dtype_or_default();
  if (is_constant(test.op)) return rule_fill(test.fill_value(), dtype);
  switch (test.op) {
    case Op::FromValues: return rule_cast(test.source_dtype, dtype);
    case Op::Rand: return rule_floats(dtype, reference::draws_uniform(dtype));
    case Op::Randn: return rule_floats(dtype, reference::draws_normal(dtype));
    case Op::Randint: return rule_integers(test.low, test.high, dtype);
    default: return {};
  }
}

ValueRange allowed_range(const Case& test) {
  if (test.op == Op::Randint) {
    return {static_cast<double>(test.low), static_cast<double>(test.high - 1)};
  }
  if (test.op == Op::Rand) return {0.0, std::nextafter(1.0, 0.0)};
  return {-10.0, 10.0};  // One normal draw in 10^22 lies outside.
}

}  // namespace layoutcheck
