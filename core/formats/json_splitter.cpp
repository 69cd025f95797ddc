#include "layoutcheck/formats/json_splitter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

constexpr int kEnd = std::char_traits<char>::eof();
constexpr std::streamsize kBufferBytes = 8192;
static_assert(kBufferBytes <= kMaxCaseBytes);

bool is_blank(int letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

// Whether an object that starts a line belongs to the unfinished one in `text`. If not, that one
// was a line of JSON Lines, cut short.
bool expects_object(std::string_view text, char last_token) {
  return (last_token == '[' || last_token == ',' || last_token == ':') &&
         (text.find('\n') + 1 < text.size() || text.ends_with("\"then\": [\n") ||
          text.ends_with("\"then\":[\n") || text.ends_with("\"expect\":\n"));
}

// In `[,]` the comma trails nothing, and is left for the parser to refuse.
bool follows_value(std::string_view text, std::size_t comma) {
  return !std::string_view("[{").contains(text[text.find_last_not_of(" \t\n", comma - 1)]);
}

// The length of the object that `text` starts with, if it is within the limits and has no line
// break, escape, comment or trailing comma. Nearly every line of JSON Lines is like that, and needs
// no more care.
std::optional<std::size_t> length_if_plain(std::string_view text) {
  constexpr int kNotPlain = 2;
  static constexpr auto kDepthChange = [] {
    std::array<std::int8_t, 256> change{};
    change['{'] = change['['] = 1;
    change['}'] = change[']'] = -1;
    change['\n'] = change['\r'] = change['\\'] = change['/'] = change[0xC2] = kNotPlain;
    return change;
  }();
  bool in_string = false;
  unsigned char last_token = 0;
  std::size_t depth = 0;
  for (std::size_t length = 0; const unsigned char letter : text) {
    if (kDepthChange[letter] == kNotPlain) break;
    if (kDepthChange[letter] < 0 && last_token == ',') break;
    if (!is_blank(letter)) last_token = letter;
    ++length;
    in_string = in_string != (letter == '"');
    depth += in_string ? 0 : kDepthChange[letter];
    if (depth == 0) return length;
    if (depth > kMaxNesting) break;
  }
  return std::nullopt;
}

}  // namespace

JsonSplitter::JsonSplitter(std::istream& input) : input_(*input.rdbuf()) {}

int JsonSplitter::peek() {
  if (taken_ == buffer_.size()) [[unlikely]] {
    if (input_.sgetc() == kEnd) return kEnd;
    // Only what has arrived, so that a case on a pipe is answered at once.
    buffer_.resize(std::clamp<std::streamsize>(input_.in_avail(), 1, kBufferBytes));
    buffer_.resize(input_.sgetn(buffer_.data(), std::ssize(buffer_)));
    taken_ = 0;
  }
  return static_cast<unsigned char>(buffer_[taken_]);
}

int JsonSplitter::take() {
  const int letter = peek();
  if (letter != kEnd) ++taken_;
  at_line_start_ = letter == '\n' || (letter == '\r' && peek() != '\n');
  if (at_line_start_) ++line_;
  return letter;
}

// Text that is copied from a web page has no-break spaces.
int JsonSplitter::take_outside_string() {
  const int letter = take();
  if (letter != 0xC2 || peek() != 0xA0) return letter;
  take();
  return ' ';
}

bool JsonSplitter::skip_comment() {
  if (peek() == '/') {
    while (peek() != kEnd && peek() != '\n' && peek() != '\r') take();
    return true;
  }
  if (peek() != '*') return false;
  take();
  for (int letter = take(); letter != kEnd; letter = take()) {
    if (letter == '*' && peek() == '/') {
      take();
      return true;
    }
  }
  return false;
}

void JsonSplitter::skip_to_next_object() {
  while (peek() != kEnd && (!at_line_start_ || peek() != '{')) take();
  array_line_.reset();
}

JsonPiece JsonSplitter::give_up(std::int64_t line, std::string cause) {
  skip_to_next_object();
  return {.line = line, .error = std::move(cause)};
}

// After the opening quote. False if the line ends first.
bool JsonSplitter::take_string(JsonPiece& piece) {
  for (bool escaped = false; piece.text.size() <= kMaxCaseBytes;) {
    if (peek() == kEnd || peek() == '\n' || peek() == '\r') return false;
    const auto letter = static_cast<char>(take());
    piece.text.push_back(letter);
    if (letter == '"' && !escaped) break;
    escaped = letter == '\\' && !escaped;
  }
  return true;
}

JsonPiece JsonSplitter::take_object() {
  JsonPiece piece{.line = line_};
  std::string& text = piece.text;
  if (const auto length = length_if_plain(std::string_view(buffer_).substr(taken_))) {
    text.assign(buffer_, taken_, *length);
    taken_ += *length;
    at_line_start_ = false;
    return piece;
  }
  std::size_t last_token = 0;
  std::size_t depth = 0;
  do {
    if (peek() == kEnd || (depth > 0 && at_line_start_ && peek() == '{' && !array_line_ &&
                           !expects_object(text, text[last_token]))) {
      return give_up(piece.line, "the case is cut short: a closing bracket is missing");
    }
    if (text.size() > kMaxCaseBytes) {
      return give_up(piece.line,
                     fmt::format("the case is longer than the limit of {} bytes", kMaxCaseBytes));
    }
    const std::int64_t line = line_;
    const auto letter = static_cast<char>(take_outside_string());
    if (is_blank(letter) || (letter == '/' && skip_comment())) {
      // The parser's line numbers must stay true.
      if (line_ > line) {
        text.append(std::min<std::size_t>(line_ - line, kMaxCaseBytes), '\n');
      } else if (letter != '\r') {
        text.push_back(' ');
      }
      continue;
    }
    if (letter == '}' || letter == ']') {
      --depth;
      if (text[last_token] == ',' && follows_value(text, last_token)) text[last_token] = ' ';
    }
    if ((letter == '{' || letter == '[') && ++depth > kMaxNesting) {
      return give_up(line, fmt::format("brackets nest deeper than the limit of {}", kMaxNesting));
    }
    last_token = text.size();
    text.push_back(letter);
    if (letter == '"' && !take_string(piece)) return give_up(line, "a string has no closing quote");
  } while (depth > 0);
  return piece;
}

std::optional<JsonPiece> JsonSplitter::next() {
  while (peek() != kEnd) {
    if (peek() == '{') return take_object();
    const std::int64_t line = line_;
    const int letter = take_outside_string();
    if (is_blank(letter) || letter == ',' || (letter == '/' && skip_comment())) continue;
    if (letter == 0xEF && take() == 0xBB && take() == 0xBF) continue;  // A byte order mark.
    if (letter == '[' && !array_line_) {
      array_line_ = line;
    } else if (letter == ']' && array_line_) {
      array_line_.reset();
    } else if (letter == '[') {
      return give_up(line, "lists nest here, and a file's list holds only cases");
    } else if (letter >= 0x80 || letter == 0) {
      return give_up(line, "this is not JSON in UTF-8, or in UTF-16 with its mark");
    } else {
      return give_up(line,
                     fmt::format("expected a case such as {{\"sizes\": [2, 3]}}, and found {}",
                                 quote(std::string(1, static_cast<char>(letter)))));
    }
  }
  if (array_line_) return give_up(*array_line_, "the list of cases is cut short: its ] is missing");
  return std::nullopt;
}

}  // namespace layoutcheck
