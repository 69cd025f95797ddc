#include "tool/report/terminal.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace layoutcheck {
bool is_stderr_also_stdout() {
  struct stat out{};
  struct stat error{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
         out.st_dev == error.st_dev && out.st_ino == error.st_ino;
}

void say(std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("layoutcheck: {}\n", printable(message)).c_str(), stderr);
}

std::string paint(Tone tone, std::string_view text) {
  static const bool has_colour = [] {
    const char* const no_colour = std::getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
  }();
  constexpr std::array kCodes{32, 31, 33, 1};
  return has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes[std::to_underlying(tone)], text)
                    : std::string(text);
}

double ProgressLine::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

bool ProgressLine::is_due() {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (!is_terminal || seconds() - drawn_at_ < 0.2) return false;
  drawn_at_ = seconds();
  return true;
}

void ProgressLine::draw_bar(std::string_view work, std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 30;
  if (total == 0 || !is_due()) return;
  fmt::print(stderr, "\r{:<9} [{:<{}}] {} of {}   ", work, std::string(kWidth * done / total, '#'),
             kWidth, done, total);
}

void ProgressLine::update(std::uint64_t cases, std::size_t findings) {
  if (!is_due()) return;
  fmt::print(stderr, "\r{} cases, {} a second, {} findings   ", with_commas(cases),
             with_commas(static_cast<std::uint64_t>(static_cast<double>(cases) / drawn_at_)),
             findings);
}

void ProgressLine::erase() {
  if (std::exchange(drawn_at_, 0) > 0) std::fprintf(stderr, "\r%70s\r", "");
}

}  // namespace layoutcheck
