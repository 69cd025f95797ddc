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
namespace {

void append_printable(std::string& shown, std::string_view text, std::string_view indent) {
  const auto is_control = [](unsigned char code) {
    return (code < ' ' && code != '\t') || code == 0x7F;
  };
  while (text.ends_with('\n')) text.remove_suffix(1);
  // Counting, unlike searching, compiles to vector instructions.
  if (std::ranges::count_if(text, is_control) == 0) {
    shown += text;
    return;
  }
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, is_control) - text.begin());
    shown += text.substr(0, plain);
    if (plain == text.size()) return;
    if (text[plain] == '\n') {
      shown.append("\n").append(indent);
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[plain]));
    }
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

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

std::string printable(std::string_view text, std::string_view indent) {
  std::string shown;
  append_printable(shown, text, indent);
  return shown;
}

void append_detail_row(std::string& rows, std::string_view label, std::string_view text) {
  constexpr std::string_view kIndent = "              ";
  const std::size_t start = rows.size();
  rows.append(std::max(label.size() + 3, kIndent.size()), ' ');
  label.copy(&rows[start + 2], label.size());
  append_printable(rows, text, kIndent);
  rows += '\n';
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return word + "'";
}

std::string place_of(const Origin& origin) {
  return origin.line > 0 ? fmt::format("{}:{}", origin.file, origin.line) : origin.file;
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? fmt::to_string(number) : fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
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
