#include "layoutcheck/formats/input_error.h"

#include <fmt/format.h>

namespace layoutcheck {

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 60;
  return fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

}  // namespace layoutcheck
