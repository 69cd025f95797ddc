#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>

namespace layoutcheck {

/// The text of one top-level object, or why there is none at that line.
struct JsonPiece {
  std::int64_t line = 1;
  std::string text{};
  std::optional<std::string> error{};
};

/// Cuts one object, an array of them, or JSON Lines into objects, in constant memory. It holds
/// each to the input limits before a parser sees it, blanks out comments and trailing commas, and
/// after a broken object picks up at the next line that starts one.
class JsonSplitter {
 public:
  explicit JsonSplitter(std::istream& input);

  /// Nothing at the end of the input.
  std::optional<JsonPiece> next();

 private:
  int peek();
  int take();
  int take_outside_string();
  /// After a '/'. False if no whole comment follows.
  bool skip_comment();
  void skip_to_next_object();
  bool take_string(JsonPiece& piece);
  JsonPiece take_object();
  JsonPiece give_up(std::int64_t line, std::string cause);

  std::streambuf& input_;
  std::string buffer_;
  std::size_t taken_ = 0;  // Of `buffer_`.
  std::int64_t line_ = 1;
  bool at_line_start_ = true;
  std::optional<std::int64_t> array_line_;  // Set inside a top-level array.
};

}  // namespace layoutcheck
