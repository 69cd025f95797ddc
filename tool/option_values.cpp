#include "tool/option_values.h"

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <vector>

#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {

std::chrono::microseconds parse_duration(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit(end, text.data() + text.size());
  const double scale = unit == "ms"                   ? 1e3
                       : unit == "s" || unit.empty()  ? 1e6
                       : unit == "m" || unit == "min" ? 6e7
                       : unit == "h"                  ? 3.6e9
                                                      : 0;
  const double micros = number * scale;
  if (error == std::errc{} && micros >= 1 && micros < 1e15) {
    return std::chrono::microseconds(static_cast<std::int64_t>(micros));
  }
  throw InputError(fmt::format("{} is not a time such as 500ms, 30s, 5m or 1h", quote(text)));
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::string digits(text);
  for (std::size_t group = digits.size();
       group > 4 && (digits[group - 4] == ',' || digits[group - 4] == '_'); group -= 4) {
    digits.erase(group - 4, 1);
  }
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error != std::errc{} || end != digits.data() + digits.size() || count < least ||
      count > most) {
    throw InputError(
        fmt::format("{} is not a whole number from {} to {}", quote(text), least, most));
  }
  return count;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw InputError(fmt::format("{} is not a shard such as 2/4", quote(text)));
  }
  const std::uint64_t count = parse_count(text.substr(slash + 1), 1, 1'000'000);
  return {parse_count(text.substr(0, slash), 1, count), count};
}

void add_call(std::string_view name, Options& options) {
  if (name == "call") {
    options.calls = true;
    return;
  }
  std::vector<std::string_view> calls(kNames<Op>.begin(), kNames<Op>.end());
  calls.insert(calls.end(), kNames<StepOp>.begin(), kNames<StepOp>.end());
  const std::size_t position = parse_word(name, calls, "op or step");
  if (position < kCountOf<Op>) {
    options.ops.push_back(static_cast<Op>(position));
  } else {
    options.steps.push_back(static_cast<StepOp>(position - kCountOf<Op>));
  }
}

}  // namespace layoutcheck
