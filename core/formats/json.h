#pragma once

#include <cstddef>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/model/outcome.h"

// JSON as text and as values. A type becomes a value by its overload of `to_json`.

namespace layoutcheck {

using Json = nlohmann::ordered_json;

/// Text that is not JSON.
class JsonSyntaxError : public InputError {
 public:
  JsonSyntaxError(const std::string& cause, std::size_t at) : InputError(cause), offset(at) {}
  std::size_t offset;
};

/// An object keeps every copy of a repeated key, so that a reader can refuse it. Throws
/// `JsonSyntaxError`, or `InputError` past the limit of nesting.
Json parse_json(std::string_view text);

/// On one line. An infinity or a NaN, which JSON lacks, becomes the text "inf", "-inf" or "nan".
/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(Json value);

/// The text with U+FFFD in place of each byte sequence that is not UTF-8.
std::string valid_utf8(std::string_view text);

void to_json(Json& json, Device device);
void to_json(Json& json, Digest digest);
void to_json(Json& json, ValueRange range);
void to_json(Json& json, const CallResult& result);

template <Named Enum>
void to_json(Json& json, Enum value) {
  json = name_of(value);
}

/// An empty object. One that has to grow copies all its members, so this has room for `count`.
Json object_with_room(std::size_t count);

/// Leaves out an empty optional, list or text.
void set_if_given(Json& object, std::string_view key, const auto& value) {
  if constexpr (requires { value.has_value(); }) {
    if (value) object[key] = *value;
  } else if (!value.empty()) {
    object[key] = value;
  }
}

/// A list of what `convert` makes of each item.
Json json_list(auto&& items, const auto& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(std::invoke(convert, item));
  return list;
}

}  // namespace layoutcheck

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(layoutcheck::Json& json, const std::optional<Value>& value) {
    if (value) json = *value;
  }
};

template <class... Values>
struct nlohmann::adl_serializer<std::variant<Values...>> {
  static void to_json(layoutcheck::Json& json, const std::variant<Values...>& value) {
    std::visit([&](const auto& held) { json = held; }, value);
  }
};
