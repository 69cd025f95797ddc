#include "layoutcheck/formats/pasted/embedded_json.h"

#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {

bool EmbeddedJson::read_line(std::int64_t number, std::string_view text) {
  // No line of JSON starts with a letter of a log's prefix or with a Markdown fence.
  if (has_key_ && !text.empty() && !std::string_view(" \t\"{}[],-/0123456789").contains(text[0])) {
    flush();
  }
  if (depth_ == 0 && !text.contains('{')) return false;
  bool has_object = has_key_;
  bool in_string = false;
  bool is_escaped = false;
  for (const char letter : text) {
    if (depth_ > 0 && !has_key_ && letter != ' ' && letter != '\t') {
      has_key_ = letter == '"';
      if (!has_key_) flush();
    }
    if (depth_ == 0 && letter != '{') continue;
    if (depth_ == 0) line_ = number;
    has_object |= has_key_;
    text_.push_back(letter);
    if (letter == '"' && !is_escaped) in_string = !in_string;
    is_escaped = letter == '\\' && !is_escaped;
    if (!in_string && letter == '{') ++depth_;
    if (!in_string && letter == '}' && --depth_ == 0) flush();
  }
  if (depth_ > 0) text_.push_back('\n');
  if (in_string || text_.size() > kMaxCaseBytes) flush();
  return has_object;
}

void EmbeddedJson::flush() {
  if (has_key_) on_object_(line_, text_);
  text_.clear();
  depth_ = 0;
  has_key_ = false;
}

}  // namespace layoutcheck
