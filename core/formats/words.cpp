#include "layoutcheck/formats/words.h"

#include <fmt/format.h>

#include <algorithm>

namespace layoutcheck {
namespace {

void append_printable(std::string& shown, std::string_view text, std::string_view indent) {
  const auto is_control = [](unsigned char code) {
    return (code < ' ' && code != '\t') || code == 0x7F;
  };
  while (text.ends_with('\n')) text.remove_suffix(1);
  // Counting, unlike searching, compiles to vector instructions.
  if (std::ranges::count_if(text, is_control) == 0) {
    shown += text;
    return;
  }
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, is_control) - text.begin());
    shown += text.substr(0, plain);
    if (plain == text.size()) return;
    if (text[plain] == '\n') {
      shown.append("\n").append(indent);
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[plain]));
    }
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

std::string printable(std::string_view text, std::string_view indent) {
  std::string shown;
  append_printable(shown, text, indent);
  return shown;
}

void append_detail_row(std::string& rows, std::string_view label, std::string_view text) {
  constexpr std::string_view kIndent = "              ";
  const std::size_t start = rows.size();
  rows.append(std::max(label.size() + 3, kIndent.size()), ' ');
  label.copy(&rows[start + 2], label.size());
  append_printable(rows, text, kIndent);
  rows += '\n';
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return word + "'";
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? fmt::to_string(number) : fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

}  // namespace layoutcheck
