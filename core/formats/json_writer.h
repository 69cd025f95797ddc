#pragma once

#include <fmt/format.h>

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "layoutcheck/model/outcome.h"

// Writes JSON on one line, straight into a string. A type is written by its overload of
// `append_json`.

namespace layoutcheck {

/// The text with U+FFFD in place of each byte sequence that is not UTF-8.
std::string valid_utf8(std::string_view text);

void append_json(std::string& out, std::string_view text);
/// Always has a point or an exponent, so that it reads back as a float. An infinity or a NaN, which
/// JSON lacks, is the text "inf", "-inf" or "nan".
void append_json(std::string& out, double value);
void append_json(std::string& out, const Scalar& value);
void append_json(std::string& out, Device device);
void append_json(std::string& out, Digest digest);
void append_json(std::string& out, ValueRange range);
void append_json(std::string& out, const CallResult& result);

template <std::integral Integer>
void append_json(std::string& out, Integer value) {
  if constexpr (std::same_as<Integer, bool>) {
    out += value ? "true" : "false";
  } else {
    const fmt::format_int digits(value);
    out.append(digits.data(), digits.size());
  }
}

template <Named Enum>
void append_json(std::string& out, Enum value) {
  out.append("\"").append(name_of(value)).append("\"");
}

template <std::ranges::range List>
  requires(!std::convertible_to<List, std::string_view>)
void append_json(std::string& out, const List& list);

/// An empty optional is null.
template <class Value>
void append_json(std::string& out, const std::optional<Value>& value) {
  if (value) return append_json(out, *value);
  out += "null";
}

/// Writes an object, which ends when this does. Keys are the program's own, and need no escape.
class JsonObject {
 public:
  explicit JsonObject(std::string& out) : out_(out) { out_ += '{'; }
  JsonObject(const JsonObject&) = delete;
  JsonObject& operator=(const JsonObject&) = delete;
  ~JsonObject() { out_ += '}'; }

  /// Starts a member, and returns the text to append its value to.
  std::string& member(std::string_view key) {
    return out_.append(out_.back() == '{' ? "\"" : ",\"").append(key).append("\":");
  }
  JsonObject& add(std::string_view key, const auto& value) {
    append_json(member(key), value);
    return *this;
  }
  /// Leaves out an empty optional, list or text.
  JsonObject& add_if_set(std::string_view key, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      return value.has_value() ? add(key, *value) : *this;
    } else {
      return value.empty() ? *this : add(key, value);
    }
  }
  /// Adds a list with an object for each item, whose members `write(object, item)` adds.
  JsonObject& add_objects(std::string_view key, auto&& items, const auto& write) {
    member(key) += '[';
    for (const auto& item : items) {
      if (out_.back() != '[') out_ += ',';
      JsonObject object(out_);
      write(object, item);
    }
    out_ += ']';
    return *this;
  }

 private:
  std::string& out_;
};

template <std::ranges::range List>
  requires(!std::convertible_to<List, std::string_view>)
void append_json(std::string& out, const List& list) {
  out += '[';
  for (const auto& item : list) {
    if (out.back() != '[') out += ',';
    append_json(out, item);
  }
  out += ']';
}

std::string to_json(const auto& value) {
  std::string text;
  append_json(text, value);
  return text;
}

}  // namespace layoutcheck
