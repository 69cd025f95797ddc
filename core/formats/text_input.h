#pragma once

#include <iconv.h>

#include <memory>
#include <streambuf>
#include <string>
#include <string_view>
#include <type_traits>

namespace layoutcheck {

/// Replaces the no-break spaces of text from a web page, and drops a byte order mark.
void make_spaces_plain(std::string& line);

/// Gives the text of a stream in UTF-8, as it arrives. A byte order mark may say that it is UTF-16,
/// which PowerShell writes.
class TextInput final : public std::streambuf {
 public:
  /// It ends early once `should_stop` is true. Reading throws `std::ios_base::failure` for UTF-16
  /// that is damaged.
  TextInput(std::streambuf& source, bool (*should_stop)() = [] { return false; });

  /// The first line that is not blank, without taking it: a pipe cannot be read twice. If that has
  /// only one character, as `[` does, the next line is joined to it.
  std::string_view first_line();

 protected:
  int_type underflow() override;

 private:
  bool read_more();

  std::streambuf& source_;
  bool (*should_stop_)();
  std::string raw_;  // Bytes that are not yet decoded.
  std::string text_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> from_utf16_{nullptr,
                                                                                iconv_close};
};

}  // namespace layoutcheck
