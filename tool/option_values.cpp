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

std::pair<Field, double> parse_min_compared(std::string_view text) {
  const std::size_t sign = text.find('=');
  const bool has_field = sign != std::string_view::npos;
  const std::string_view share = text.substr(has_field ? sign + 1 : 0);
  double percent = -1;
  const char* const end = std::from_chars(share.data(), share.data() + share.size(), percent).ptr;
  // A bare 0.5 could mean a half, or half a percent.
  if (std::string_view(end, share.data() + share.size()) != "%" || !(percent >= 0) ||
      percent > 100) {
    throw InputError(fmt::format("{} is not a share such as 50% or digest=20%", quote(text)));
  }
  return {has_field ? parse_name<Field>(text.substr(0, sign), "field") : Field::Verdict, percent};
}

std::pair<Format, std::filesystem::path> parse_report(std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos || sign + 1 == text.size()) {
    throw InputError(
        fmt::format("{} is not a format and a file, such as junit=report.xml", quote(text)));
  }
  return {parse_name<Format>(text.substr(0, sign), "format"), text.substr(sign + 1)};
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
  if (name == "program") {
    options.programs = true;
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
