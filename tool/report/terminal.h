#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "fuzz/run/findings.h"

// Text for a person.

namespace layoutcheck {

/// Prints a message on stderr.
void say(std::string_view message);

/// Whether both streams go to one terminal or log, which should show each message once.
bool is_stderr_also_stdout();

/// A user's text with nothing in it that a terminal or a CI log would act on. Each line after the
/// first starts with `indent`.
std::string printable(std::string_view text, std::string_view indent = "  | ");

/// Adds one labelled line under a result of `check`.
void append_detail_row(std::string& rows, std::string_view label, std::string_view text);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

/// `file:line`.
std::string place_of(const Origin& origin);

/// `1,234,567`.
std::string with_commas(std::uint64_t number);

/// `1 call`, `2 calls`.
std::string counted(std::uint64_t number, std::string_view noun);

enum class Tone : std::uint8_t { Good, Bad, Warning, Strong };

/// In colour if stdout is a terminal and `NO_COLOR` is not set.
std::string paint(Tone tone, std::string_view text);

/// One line on stderr, redrawn as a run goes on, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void update(std::uint64_t cases, std::size_t findings);
  void draw_bar(std::string_view work, std::size_t done, std::size_t total);
  void erase();
  double seconds() const;

 private:
  bool is_due();

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  double drawn_at_ = 0;
};

}  // namespace layoutcheck
