#include "fuzz/compare/outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzz/operators/values.h"

namespace layoutcheck {

OutputRuling rule_on_numbers(const CallResult& actual, const CallResult& expected,
                             std::span<const CallResult> nudged, double epsilon) {
  const std::vector<double> given = numbers_in(actual.data, actual.dtype);
  const std::vector<double> wanted = numbers_in(expected.data, expected.dtype);
  std::vector<double> movements(wanted.size());
  for (const CallResult& other : nudged) {
    const std::vector<double> moved = numbers_in(other.data, other.dtype);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      movements[i] = std::max(movements[i], gap(moved[i], wanted[i]));
    }
  }
  const bool is_float = epsilon_of(expected.dtype) > 0;
  const bool is_misplaced = is_reordered(given, wanted);
  OutputRuling worst;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double off = gap(given[i], wanted[i]);
    if (off <= movements[i] || (is_float && !is_misplaced && std::isfinite(off))) continue;
    // Whether a sum gives NaN or an infinity depends on its order. Two neighbours in a narrow type
    // may each round to the other.
    const bool may_be_rounding =
        off <= 4 * movements[i] || std::isnan(given[i]) || std::isnan(wanted[i]) ||
        (is_float && off <= 4 * nudge_for(epsilon) * std::max(std::abs(wanted[i]), 1.0) &&
         std::isfinite(off));
    const Ruling ruling = may_be_rounding ? Ruling::Undecided : Ruling::Wrong;
    if (ruling > worst.ruling) worst = {ruling, i};
  }
  return worst;
}

Deviation compare_output(const CallResult& actual, const CallResult& expected,
                         std::span<const CallResult> nudged) {
  if (!has_values(number_type(expected.dtype))) {
    return {actual == expected ? Distance::Close : Distance::Far};
  }
  const double epsilon = epsilon_of(expected.dtype);
  std::vector<Packed> moved;
  for (const CallResult& other : nudged) moved.emplace_back(other.data);
  return compare_numbers(
      expected.dtype, actual.data, expected.data,
      {.epsilon = epsilon, .terms = is_narrow(epsilon) ? 16 : 1024, .is_deep = true}, moved);
}

OutputRuling rule_on_output(const CallResult& actual, const CallResult& expected,
                            std::span<const CallResult> nudged, double epsilon) {
  if (compare_output(actual, expected, {}).distance == Distance::Close) return {};
  const Deviation deviation = compare_output(actual, expected, nudged);
  if (deviation.distance < Distance::Far) {
    const OutputRuling ruled = rule_on_numbers(actual, expected, nudged, epsilon);
    const bool is_noisy = noise_share(expected, nudged) > kWidestNoise;
    return ruled.ruling == Ruling::Right && is_noisy ? OutputRuling{Ruling::Undecided} : ruled;
  }
  // A compiler may leave out a cast to a narrow type, which changes how a comparison comes out.
  if (expected.dtype == ScalarType::Bool && is_narrow(epsilon)) return {Ruling::Undecided};
  // The nudges do not reach inside a kernel, where terms may cancel, or be summed in a narrow type.
  const auto is_residue = [&] {
    return std::ranges::equal(
        numbers_in(actual.data, actual.dtype), numbers_in(expected.data, expected.dtype),
        [&](double a, double b) { return std::abs(a - b) <= 4 * nudge_for(epsilon); });
  };
  const bool may_be_rounding =
      epsilon_of(expected.dtype) > 0 &&
      (((is_narrow(epsilon) || nudged.empty()) && deviation.is_slight) || is_residue());
  return {may_be_rounding ? Ruling::Undecided : Ruling::Wrong, deviation.number};
}

std::string difference_text(const CallResult& actual, const CallResult& expected,
                            const Deviation& deviation) {
  if (!has_values(number_type(expected.dtype))) return "its bytes differ";
  const std::vector<double> given = numbers_in(actual.data, actual.dtype);
  const std::vector<double> wanted = numbers_in(expected.data, expected.dtype);
  double error = 0;
  double largest = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!std::isfinite(given[i] - wanted[i])) continue;
    error = std::max(error, std::abs(given[i] - wanted[i]));
    largest = std::max(largest, std::abs(wanted[i]));
  }
  Dims index = expected.sizes;
  auto rest = static_cast<std::int64_t>(deviation.number / (is_complex(expected.dtype) ? 2 : 1));
  for (std::int64_t& entry : std::views::reverse(index)) {
    entry = std::exchange(rest, rest / entry) % entry;
  }
  std::string place = fmt::format("at {0} it is {1:.{3}g}, and not {2:.{3}g}", index,
                                  given[deviation.number], wanted[deviation.number],
                                  error < largest / 1e3 || epsilon_of(expected.dtype) == 0 ? 9 : 4);
  if (!is_floating(number_type(expected.dtype)) || largest == 0 || error < largest / 1e5) {
    return place;
  }
  const double percent = 100 * error / largest;
  return fmt::format("{}. The largest error is {:.{}f}% of the largest value", place, percent,
                     percent < 1 ? 3 : 0);
}

double noise_share(const CallResult& expected, std::span<const CallResult> nudged) {
  if (!has_values(number_type(expected.dtype))) return 0;
  const std::vector<double> wanted = numbers_in(expected.data, expected.dtype);
  double signal = 0;
  double noise = 0;
  for (const CallResult& other : nudged) {
    const std::vector<double> moved = numbers_in(other.data, other.dtype);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (!std::isfinite(wanted[i])) continue;
      const double off = std::isfinite(moved[i]) ? moved[i] - wanted[i] : wanted[i];
      signal += wanted[i] * wanted[i];
      noise += off * off;
    }
  }
  return signal > 0 ? std::sqrt(noise / signal) : 0;
}

bool is_uniform(const CallResult& tensor) {
  const std::span bytes(tensor.data);
  const auto width = static_cast<std::size_t>(item_size(tensor.dtype));
  return bytes.empty() ||
         std::ranges::equal(bytes.subspan(width), bytes.first(bytes.size() - width));
}

}  // namespace layoutcheck
