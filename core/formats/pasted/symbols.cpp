#include "layoutcheck/formats/pasted/symbols.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "layoutcheck/formats/pasted/scanner.h"

namespace layoutcheck {
namespace {

// Small, so that the product of several fits 32 bits, and rare as real sizes.
constexpr std::array kPrimes{13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73};
constexpr std::size_t kLongestSymbolicList = 512;
constexpr int kDeepestNesting = 8;
constexpr double kLargestExact = 1e15;

bool is_symbol(std::string_view word) {
  return word.size() > 1 && (word[0] == 's' || word[0] == 'u') &&
         word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

// NaN stands for text that is no size, and passes through every operation.
class ListParser {
 public:
  ListParser(std::string_view text, const std::function<double(std::string_view)>& value_of)
      : rest_(text), value_of_(value_of) {}

  /// The entries up to the closing bracket.
  std::optional<std::vector<std::int64_t>> entries(std::string_view closing) {
    std::vector<std::int64_t> values;
    while (!take(closing)) {
      const double value = sum(0);
      if (std::isnan(value) || std::abs(value) > kLargestExact) return std::nullopt;
      values.push_back(static_cast<std::int64_t>(value));
      if (!take(",") && !rest_.starts_with(closing)) return std::nullopt;
    }
    return values;
  }
  std::size_t left() const { return rest_.size(); }

 private:
  bool take(std::string_view text) {
    take_pattern(rest_, " ");
    return take_pattern(rest_, text).has_value();
  }

  double sum(int depth) {
    double value = product(depth);
    for (bool adds = false; (adds = take("+")) || take("-");) {
      value += (adds ? 1 : -1) * product(depth);
    }
    return value;
  }

  double product(int depth) {
    double value = power(depth);
    for (bool divides = false; (divides = take("//")) || take("*");) {
      value = divides ? std::floor(value / power(depth)) : value * power(depth);
    }
    return value;
  }

  double power(int depth) {
    const double base = atom(depth + 1);
    if (!take("**")) return base;
    const double exponent = atom(depth + 1);
    return exponent > 0 ? std::pow(base, exponent) : NAN;
  }

  double atom(int depth) {
    if (depth > kDeepestNesting) return NAN;
    // A dense stride has this for a size that may be 0.
    const bool is_at_least_1 = take("Max(1,");
    if (is_at_least_1 || take("(")) {
      const double value = sum(depth);
      return !take(")") ? NAN : is_at_least_1 && value < 1 ? 1 : value;
    }
    if (const auto digits = take_integer(rest_)) {
      double value = NAN;
      std::from_chars(digits->begin(), digits->end(), value);
      return value;
    }
    const auto word = take_word(rest_);
    return word && is_symbol(*word) ? value_of_(*word) : NAN;
  }

  std::string_view rest_;
  const std::function<double(std::string_view)>& value_of_;
};

}  // namespace

std::string Symbols::substitute(std::string& line) {
  if (!line.contains("stride") && !line.contains("torch.Size") && !line.contains("][") &&
      !line.contains("shape") && !line.starts_with('(')) {
    return "";
  }
  std::set<std::string> used;
  std::set<std::string> in_list;
  const std::function<double(std::string_view)> value_of = [&](std::string_view symbol) -> double {
    auto found = values_.find(symbol);
    if (found == values_.end()) {
      if (values_.size() == kPrimes.size()) return NAN;
      found = values_.emplace(symbol, kPrimes[values_.size()]).first;
    }
    in_list.insert(fmt::format("{} = {}", symbol, found->second));
    return static_cast<double>(found->second);
  };
  std::string plain;
  for (std::size_t at = 0; at < line.size();) {
    const char letter = line[at++];
    plain += letter;
    if (letter != '(' && letter != '[') continue;
    const std::string_view text = std::string_view(line).substr(at, kLongestSymbolicList);
    in_list.clear();
    ListParser parser(text, value_of);
    const auto values = parser.entries(letter == '(' ? ")" : "]");
    if (!values || in_list.empty()) continue;
    plain += fmt::format("{}{}", fmt::join(*values, ", "),
                         letter == '['         ? "]"
                         : values->size() == 1 ? ",)"
                                               : ")");
    at += text.size() - parser.left();
    used.merge(in_list);
  }
  line = std::move(plain);
  return fmt::to_string(fmt::join(used, ", "));
}

}  // namespace layoutcheck
