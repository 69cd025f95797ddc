#pragma once

#include <optional>
#include <string_view>
#include <vector>

// Each function takes one thing from the front of `rest`. If it is not there, it returns nothing
// and leaves `rest` as it was.

namespace layoutcheck {

/// `-12`.
std::optional<std::string_view> take_integer(std::string_view& rest);

/// Letters, digits and `_`.
std::optional<std::string_view> take_word(std::string_view& rest);

/// Integers in brackets of any kind, such as `[1, 2]`, `(3,)` and `()`.
std::optional<std::string_view> take_list(std::string_view& rest);

/// The text of a pattern, and returns what stood in its holes: `{int}`, `{list}`, `{word}`, and
/// `{text}`, which runs to the text that follows it. A space stands for any number of them.
std::optional<std::vector<std::string_view>> take_pattern(std::string_view& rest,
                                                          std::string_view pattern);

}  // namespace layoutcheck
