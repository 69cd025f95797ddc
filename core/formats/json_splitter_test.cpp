#include "layoutcheck/formats/json_splitter.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

// Gives its text a few bytes at a time, as a slow pipe does.
class Trickle final : public std::streambuf {
 public:
  Trickle(std::string text, std::size_t step) : text_(std::move(text)), step_(step) {}

 protected:
  int_type underflow() override {
    if (given_ == text_.size()) return traits_type::eof();
    char* const start = text_.data() + given_;
    given_ = std::min(given_ + step_, text_.size());
    setg(start, start, text_.data() + given_);
    return traits_type::to_int_type(*start);
  }

 private:
  std::string text_;
  std::size_t step_;
  std::size_t given_ = 0;
};

std::vector<std::string> pieces_of(const std::string& text, std::size_t step) {
  Trickle trickle(text, step);
  std::istream input(&trickle);
  JsonSplitter splitter(input);
  std::vector<std::string> pieces;
  while (const auto piece = splitter.next()) {
    pieces.push_back(fmt::format("{}: {}{}", piece->line, piece->text, piece->error.value_or("")));
    std::ranges::replace(pieces.back(), '\t', ' ');  // The parser takes either between tokens.
  }
  return pieces;
}

// A byte at a time, no object is ever whole in the buffer, so none takes the short way.
TEST(JsonSplitter, CutsTheSamePiecesHoweverTheInputArrives) {
  const std::string deep = std::string(31, '[') + std::string(31, ']');
  const std::array<std::string_view, 22> fragments{
      "{",  "{",  "{\"a\": [", "}",  "}",  "]}", "[",  "]",    "\"", "\"}\"", "\\",
      ", ", "\n", "\n",        "\r", "\t", "/*", "*/", "// }", "é",  "1",     deep};
  std::size_t objects = 0;
  for (std::uint32_t seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    std::string text = "{";
    while (random() % 16 != 0) text += fragments[random() % fragments.size()];
    const auto bytewise = pieces_of(text, 1);
    ASSERT_EQ(pieces_of(text, text.size()), bytewise) << text;
    ASSERT_EQ(pieces_of(text, 7), bytewise) << text;
    objects += bytewise.front().starts_with("1: {") ? 1 : 0;
  }
  EXPECT_GT(objects, 1000U);
}

}  // namespace
}  // namespace layoutcheck
