#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tool/options.h"

namespace layoutcheck {

/// Where one report goes: stdout, or the file of a `--report`.
class Output {
 public:
  /// Stdout in `--format`, and then each `--report`. Throws `InputError` for a file that cannot be
  /// written, so that no run is wasted.
  static std::vector<Output> open_all(const Options& options);

  Format format() const { return format_; }
  bool is_stdout() const { return !spool_; }
  template <class... Values>
  void print(fmt::format_string<Values...> pattern, Values&&... values) {
    fmt::memory_buffer text;
    fmt::format_to(fmt::appender(text), pattern, std::forward<Values>(values)...);
    write({text.data(), text.size()});
  }
  /// A file gets the text without its colours.
  void write(std::string_view text);
  /// Replaces the file with what was written. Throws `CannotRun`.
  void close();

 private:
  Format format_ = Format::Text;
  std::filesystem::path file_;
  std::shared_ptr<std::FILE> spool_;  // Null for stdout.
};

/// A temporary file. Throws `CannotRun`.
std::shared_ptr<std::FILE> make_spool();

/// Calls `take` with each piece of what was written to it.
void read_back(std::FILE* spool, const std::function<void(std::string_view)>& take);

}  // namespace layoutcheck
