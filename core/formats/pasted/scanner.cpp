#include "layoutcheck/formats/pasted/scanner.h"

#include <algorithm>
#include <cctype>

namespace layoutcheck {
namespace {

// These bound how far a failed match looks ahead, which keeps reading linear.
constexpr std::size_t kLongestList = 1024;
constexpr std::size_t kLongestText = 200;

std::optional<std::string_view> take(std::string_view& rest, std::size_t length) {
  if (length == 0 || length == std::string_view::npos) return std::nullopt;
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(length);
  return taken;
}

std::size_t count_while(std::string_view text, const auto& holds) {
  return std::ranges::find_if_not(
             text, [&](char letter) { return holds(static_cast<unsigned char>(letter)); }) -
         text.begin();
}

bool is_digit(unsigned char letter) { return letter >= '0' && letter <= '9'; }

std::optional<std::string_view> take_hole(std::string_view& rest, std::string_view hole,
                                          std::string_view after) {
  if (hole == "{int}") return take_integer(rest);
  if (hole == "{list}") {
    const auto wrapped =
        rest.starts_with("torch.Size([") ? take_pattern(rest, "torch.Size({list})") : std::nullopt;
    return wrapped ? wrapped->front() : take_list(rest);
  }
  if (hole == "{word}") return take_word(rest);
  return take(rest, rest.substr(0, kLongestText).find(after.substr(0, after.find('{'))));
}

}  // namespace

std::optional<std::string_view> take_integer(std::string_view& rest) {
  const std::size_t sign = rest.starts_with('-') ? 1 : 0;
  const std::size_t digits = count_while(rest.substr(sign), is_digit);
  return take(rest, digits == 0 ? 0 : sign + digits);
}

std::optional<std::string_view> take_word(std::string_view& rest) {
  return take(rest, count_while(rest, [](unsigned char letter) {
                return std::isalnum(letter) != 0 || letter == '_';
              }));
}

std::optional<std::string_view> take_list(std::string_view& rest) {
  const std::size_t kind =
      rest.empty() ? std::string_view::npos : std::string_view("([{").find(rest[0]);
  if (kind == std::string_view::npos) return std::nullopt;
  const std::size_t end =
      1 + count_while(rest.substr(1, kLongestList), [](unsigned char letter) {
        return is_digit(letter) || letter == ',' || letter == ' ' || letter == '-' || letter == 'L';
      });
  return take(rest, rest.substr(end).starts_with(")]}"[kind]) ? end + 1 : 0);
}

std::optional<std::vector<std::string_view>> take_pattern(std::string_view& rest,
                                                          std::string_view pattern) {
  std::vector<std::string_view> values;
  std::string_view text = rest;
  while (!pattern.empty()) {
    const std::size_t length = pattern[0] == '{' ? pattern.find('}') + 1 : 1;
    const std::string_view part = pattern.substr(0, length);
    pattern.remove_prefix(length);
    if (part == " ") {
      take(text, count_while(text, [](unsigned char letter) { return letter == ' '; }));
    } else if (length == 1) {
      if (take(text, text.empty() ? 0 : 1) != part) return std::nullopt;
    } else if (const auto value = take_hole(text, part, pattern)) {
      values.push_back(*value);
    } else {
      return std::nullopt;
    }
  }
  rest = text;
  return values;
}

}  // namespace layoutcheck
