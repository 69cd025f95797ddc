#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layoutcheck/formats/pasted/tokens.h"

namespace layoutcheck {

/// The fields of one tensor, as a program printed them.
struct Printout {
  std::int64_t line = 0;
  std::array<std::optional<std::string>, kPrintedKeys> values{};
  std::string owner{};
  Clues clues{};
  bool has_named_strides = false;
  std::vector<std::string> later_tuples{};  ///< Those that end a later line, and are no field.

  const std::optional<std::string>& operator[](PrintedKey key) const {
    return values[std::to_underlying(key)];
  }
};

/// Gathers printouts from lines of text. One may take several lines, or share a line with others.
class PrintoutReader {
 public:
  /// `on_printout` hears of each one that has sizes or named strides.
  explicit PrintoutReader(std::function<void(const Printout&)> on_printout)
      : on_printout_(std::move(on_printout)) {}

  void read_line(std::int64_t number, std::string_view text);
  /// Ends the printout in hand.
  void flush();

 private:
  struct Field {
    PrintedKey key;
    std::string owner{};
    bool is_named = false;
    std::string value{};
  };

  std::vector<Field> fields_in(const std::vector<Token>& tokens);
  std::optional<PrintedKey> key_by_place(const std::vector<Token>& tokens, std::size_t at,
                                         const std::vector<Field>& earlier) const;
  bool fits(const Field& field) const;
  void start_next(std::span<const Field> fields);

  std::function<void(const Printout&)> on_printout_;
  Printout open_;
  std::int64_t last_line_ = 0;
  // The names that the last line left without values, as `>>> x.shape, x.strides` does.
  std::vector<Field> asked_;
  Clues asked_clues_;
};

}  // namespace layoutcheck
