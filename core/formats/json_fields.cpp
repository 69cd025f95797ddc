#include "layoutcheck/formats/json_fields.h"

#include <algorithm>
#include <cmath>

namespace layoutcheck {

std::int64_t json_integer(const Json& value) {
  if (value.is_string()) return parse_integer(json_text(value));
  if (!value.is_number()) {
    throw InputError(fmt::format("expected an integer, and found {}", value.type_name()));
  }
  if (value.is_number_float()) {
    const auto real = value.get<double>();
    if (real != std::trunc(real)) throw InputError(fmt::format("{} is not an integer", real));
    if (std::abs(real) < 0x1p53) return static_cast<std::int64_t>(real);
    throw InputError(fmt::format("{} {}", real,
                                 std::abs(real) >= 0x1p63
                                     ? "does not fit a signed 64-bit integer"
                                     : "may have lost digits: write it as an integer"));
  }
  if (value.is_number_unsigned() && !std::in_range<std::int64_t>(value.get<std::uint64_t>())) {
    throw InputError(
        fmt::format("{} does not fit a signed 64-bit integer", value.get<std::uint64_t>()));
  }
  return value.get<std::int64_t>();
}

Dims json_list(const Json& value) {
  if (value.is_string()) return parse_list(json_text(value));
  if (!value.is_array()) {
    throw InputError(
        fmt::format("expected a list such as [2, 3], and found {}", value.type_name()));
  }
  if (value.size() > kMaxListLength) {
    throw InputError(
        fmt::format("the list has {} entries, and the limit is {}", value.size(), kMaxListLength));
  }
  Dims values;
  for (const Json& entry : value) values.push_back(json_integer(entry));
  return values;
}

const std::string& json_text(const Json& value) {
  if (!value.is_string()) {
    throw InputError(fmt::format("expected text, and found {}", value.type_name()));
  }
  return value.get_ref<const std::string&>();
}

ScalarType json_dtype(const Json& value) {
  if (!value.is_number()) return parse_dtype(json_text(value));
  const std::int64_t number = json_integer(value);
  if (number < 0 || std::cmp_greater_equal(number, kCountOf<ScalarType>)) {
    throw InputError(fmt::format("{} is not the number of a dtype", number));
  }
  return static_cast<ScalarType>(number);
}

std::optional<std::size_t> match_key(const std::string& typed,
                                     std::span<const std::string_view> keys,
                                     std::span<const KeyAlias> aliases,
                                     const UnknownKeySink& unknown) {
  auto found = std::ranges::find(keys, typed);
  if (found != keys.end()) return found - keys.begin();
  const std::string folded = fold(typed);
  const auto alias = std::ranges::find(aliases, folded, &KeyAlias::folded);
  found = alias != aliases.end() ? std::ranges::find(keys, alias->key)
                                 : std::ranges::find(keys, folded, fold);
  if (found != keys.end()) return found - keys.begin();
  if (!unknown) return std::nullopt;

  // Free text and the shortest keys are left out: "node" and "id" are no slips.
  const auto refuse_near_miss = [&](std::string_view spelling, std::string_view key) {
    if (spelling.size() > 3 && key != "name" && key != "note" && key != "source" && key != "data" &&
        is_near_miss(folded, spelling)) {
      throw InputError(fmt::format("unknown key {}: did you mean \"{}\"?", quote(typed), key));
    }
  };
  if (alias == aliases.end()) {
    for (const std::string_view key : keys) refuse_near_miss(fold(key), key);
    for (const KeyAlias& other : aliases) {
      if (std::ranges::count(keys, other.key) > 0) refuse_near_miss(other.folded, other.key);
    }
  }
  unknown(typed);
  return std::nullopt;
}

}  // namespace layoutcheck
