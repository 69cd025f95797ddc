#include "layoutcheck/formats/text_input.h"

#include <algorithm>
#include <cerrno>
#include <ios>
#include <system_error>
#include <utility>

namespace layoutcheck {
namespace {

constexpr std::streamsize kMostAtOnce = 65'536;

void replace_all(std::string& line, std::string_view from, std::string_view to) {
  if (!line.contains(from)) return;
  std::string replaced;
  std::string_view rest = line;
  for (std::size_t at = 0; (at = rest.find(from)) != std::string_view::npos;) {
    replaced.append(rest.substr(0, at)).append(to);
    rest.remove_prefix(at + from.size());
  }
  line = replaced.append(rest);
}

[[noreturn]] void refuse_utf16() {
  throw std::ios_base::failure("", std::make_error_code(std::errc::illegal_byte_sequence));
}

}  // namespace

void make_spaces_plain(std::string& line) {
  for (const std::string_view space : {"\u00A0", "\u2007", "\u202F"}) replace_all(line, space, " ");
  replace_all(line, "\uFEFF", "");
}

TextInput::TextInput(std::streambuf& source, bool (*should_stop)())
    : source_(source), should_stop_(should_stop) {
  // No UTF-8 has either byte of UTF-16's mark.
  if (source_.sgetc() >= 0xFE) from_utf16_.reset(iconv_open("UTF-8", "UTF-16"));
}

bool TextInput::read_more() {
  if (should_stop_()) return false;
  if (source_.sgetc() == traits_type::eof()) {
    if (!raw_.empty()) refuse_utf16();
    return false;
  }
  // Only what has arrived, so that a case on a pipe is answered at once.
  std::string& bytes = from_utf16_ ? raw_ : text_;
  const std::size_t held = bytes.size();
  bytes.resize(held + std::clamp<std::streamsize>(source_.in_avail(), 1, kMostAtOnce));
  bytes.resize(held +
               source_.sgetn(&bytes[held], static_cast<std::streamsize>(bytes.size() - held)));
  if (!from_utf16_) return true;
  std::string decoded(2 * raw_.size(), '\0');
  auto [from, from_left] = std::pair(raw_.data(), raw_.size());
  auto [to, to_left] = std::pair(decoded.data(), decoded.size());
  // EINVAL says that the rest of a character is still to come.
  if (iconv(from_utf16_.get(), &from, &from_left, &to, &to_left) != 0 && errno != EINVAL) {
    refuse_utf16();
  }
  raw_.erase(0, raw_.size() - from_left);
  text_.append(decoded.data(), to);
  return true;
}

std::string_view TextInput::first_line() {
  constexpr std::string_view kBlanks = " \t\r\n\xEF\xBB\xBF\xC2\xA0";  // With a mark, and no-break.
  const auto bounds = [&] {
    const std::size_t start = std::min(text_.find_first_not_of(kBlanks), text_.size());
    return std::pair(start,
                     text_.find_first_of("\r\n", text_.find_first_not_of(kBlanks, start + 1)));
  };
  while (bounds().second == std::string::npos && std::ssize(text_) < kMostAtOnce && read_more()) {
  }
  setg(text_.data(), text_.data(), text_.data() + text_.size());
  const auto [start, end] = bounds();
  return std::string_view(text_).substr(start, end - start);
}

std::streambuf::int_type TextInput::underflow() {
  text_.clear();
  while (text_.empty() && read_more()) {
  }
  setg(text_.data(), text_.data(), text_.data() + text_.size());
  return text_.empty() ? traits_type::eof() : traits_type::to_int_type(text_[0]);
}

}  // namespace layoutcheck
