#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "layoutcheck/formats/words.h"

namespace layoutcheck {

/// Prints a message on stderr.
void say(std::string_view message);

/// Whether both streams go to one terminal or log, which should show each message once.
bool is_stderr_also_stdout();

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
