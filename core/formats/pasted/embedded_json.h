#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace layoutcheck {

/// Finds the JSON objects among other text. One may take several lines, or share a line.
class EmbeddedJson {
 public:
  /// `on_object` also hears of an object that is cut short.
  explicit EmbeddedJson(std::function<void(std::int64_t line, const std::string&)> on_object)
      : on_object_(std::move(on_object)) {}

  /// Returns whether any of the line belongs to an object.
  bool read_line(std::int64_t number, std::string_view text);
  /// Ends the object in hand.
  void flush();

 private:
  std::function<void(std::int64_t, const std::string&)> on_object_;
  std::string text_;
  std::int64_t line_ = 0;
  std::size_t depth_ = 0;
  bool has_key_ = false;  // Until it has one, a brace may be any other text's.
};

}  // namespace layoutcheck
