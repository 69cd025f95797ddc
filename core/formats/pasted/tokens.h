#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

// Cuts a line into the names and values that a printout of a tensor is made of.

namespace layoutcheck {

enum class PrintedKey : std::uint8_t { Sizes, Strides, DimOrder, Dtype, Itemsize, Offset };
inline constexpr std::size_t kPrintedKeys = 6;

struct Token {
  enum class Kind : std::uint8_t { Name, TorchSize, List, None, Dtype, Integer, Other };

  Kind kind;
  std::string_view text;
  PrintedKey key{};          ///< Of a name.
  std::string_view owner{};  ///< The `x` of `x.shape` or `x_shape`.

  bool is_tuple() const { return kind == Kind::List && text.starts_with('('); }
  bool can_be(PrintedKey wanted) const;
};

/// What a text's words say, apart from its names and values.
struct Clues {
  bool pytorch = false;  ///< It has a word that only that library uses.
  bool numpy = false;
  bool byte_offset = false;
  bool not_row_major = false;

  void operator|=(Clues other) {
    pytorch |= other.pytorch;
    numpy |= other.numpy;
    byte_offset |= other.byte_offset;
    not_row_major |= other.not_row_major;
  }
};

/// Punctuation is left out, and so are words such as `torch`, which go to `clues`.
std::vector<Token> tokens_of(std::string_view line, Clues& clues);

}  // namespace layoutcheck
