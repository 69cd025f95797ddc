#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace layoutcheck {

/// A user's text with nothing in it that a terminal or a CI log would act on. Each line after the
/// first starts with `indent`.
std::string printable(std::string_view text, std::string_view indent = "  | ");

/// Adds one labelled line under a result of `check`.
void append_detail_row(std::string& rows, std::string_view label, std::string_view text);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

/// `1,234,567`.
std::string with_commas(std::uint64_t number);

/// `1 call`, `2 calls`.
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace layoutcheck
