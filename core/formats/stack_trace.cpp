#include "layoutcheck/formats/stack_trace.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <vector>

namespace layoutcheck {
namespace {

bool is_pytorchs_own(const SourceLine& frame) {
  std::string path = frame.file;
  std::ranges::replace(path, '\\', '/');
  // A name in angle brackets stands for code that was generated.
  return path.starts_with('<') || path.starts_with("torch/") || path.contains("/torch/nn/") ||
         path.contains("-packages/torch/");
}

std::string_view without_blanks(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

}  // namespace

SourceLine users_frame(std::span<const SourceLine> frames) {
  for (const SourceLine& frame : std::views::reverse(frames)) {
    if (!is_pytorchs_own(frame)) return frame;
  }
  return frames.empty() ? SourceLine() : frames.back();
}

SourceLine users_frame(std::string_view stack_trace) {
  constexpr std::string_view kStart = "File \"";
  constexpr std::string_view kMiddle = "\", line ";
  std::vector<SourceLine> frames;
  for (const auto piece : stack_trace | std::views::split('\n')) {
    const std::string_view line = without_blanks(std::string_view(piece));
    const std::size_t middle = line.rfind(kMiddle);
    if (line.starts_with(kStart) && middle != std::string_view::npos && middle >= kStart.size()) {
      SourceLine& frame = frames.emplace_back();
      frame.file = line.substr(kStart.size(), middle - kStart.size());
      std::from_chars(line.data() + middle + kMiddle.size(), line.data() + line.size(), frame.line);
    } else if (!frames.empty() && frames.back().code.empty()) {
      frames.back().code = line;
    }
  }
  return users_frame(frames);
}

}  // namespace layoutcheck
