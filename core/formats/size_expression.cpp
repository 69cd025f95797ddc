#include "layoutcheck/formats/size_expression.h"

#include <algorithm>
#include <charconv>

#include "layoutcheck/model/names.h"

namespace layoutcheck {
namespace {

bool is_word_letter(unsigned char letter) { return letter == '_' || std::isalnum(letter) != 0; }

bool skip_past(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::optional<std::int32_t> take_integer(std::string_view& text) {
  std::int32_t number = 0;
  if (!skip_past(text, "Integer(")) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() && skip_past(text, ")") ? std::optional(number) : std::nullopt;
}

}  // namespace

bool is_plain_expression(std::string_view text) {
  static constexpr auto kWords = word_list("oo", "int_oo", "true", "false", "floor", "ceiling");
  while (!text.empty()) {
    const auto length = std::ranges::find_if_not(text, is_word_letter) - text.begin();
    const std::string_view word = text.substr(0, length);
    if (text.starts_with('\'')) {
      // Only a symbol's name or a float's digits. SymPy evaluates other text too.
      const std::size_t end = text.find('\'', 1);
      if (end == std::string_view::npos) return false;
      std::string_view quoted = text.substr(1, end - 1);
      quoted.remove_prefix(std::min(quoted.find_first_not_of("sufz"), quoted.size()));
      if (quoted.find_first_not_of("0123456789.e+-") != std::string_view::npos) return false;
      text.remove_prefix(end + 1);
    } else if (word.empty()) {
      if (!std::string_view("(), =+-*/").contains(text.front())) return false;
      text.remove_prefix(1);
    } else {
      text.remove_prefix(word.size());
      const bool is_keyword = text.starts_with('=') && !text.starts_with("==");
      // The built-in functions of Python all start with a small letter, and end with one.
      const bool is_class = std::isupper(static_cast<unsigned char>(word.front())) != 0;
      const bool is_number_or_symbol = std::isdigit(static_cast<unsigned char>(word.back())) != 0;
      if (!is_keyword && !is_class && !is_number_or_symbol &&
          !std::ranges::contains(kWords, word)) {
        return false;
      }
    }
  }
  return true;
}

std::optional<LinearSize> parse_linear_size(std::string_view text) {
  const bool has_offset = skip_past(text, "Add(");
  const bool has_factor = skip_past(text, "Mul(");
  const auto factor = has_factor ? take_integer(text) : 1;
  if (!factor || *factor <= 0 || !skip_past(text, has_factor ? ", Symbol('" : "Symbol('")) {
    return std::nullopt;
  }
  LinearSize size{std::string(text.substr(0, text.find('\''))), *factor};
  text.remove_prefix(std::min(text.find(')'), text.size()));
  if (!skip_past(text, has_factor ? "))" : ")")) return std::nullopt;
  if (!has_offset) return text.empty() ? std::optional(size) : std::nullopt;
  const auto offset = skip_past(text, ", ") ? take_integer(text) : std::nullopt;
  if (!offset || text != ")") return std::nullopt;
  size.offset = *offset;
  return size;
}

}  // namespace layoutcheck
