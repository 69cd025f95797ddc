#include "fuzz/operators/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/random.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

// The relative error of one rounding. Many float64 kernels have float32 constants, so it counts as
// that.
double rounding_of(ScalarType dtype) {
  if (dtype == ScalarType::BFloat16) return 0x1p-8;
  return dtype == ScalarType::Half ? 0x1p-11 : 0x1p-17;
}

bool is_unwritten(const CallResult& result, std::size_t number) {
  const auto width = static_cast<std::size_t>(item_size(number_type(result.dtype)));
  // In one byte, a real value would too often look like the filler.
  return (width > 1 || result.dtype == ScalarType::Bool) &&
         std::ranges::all_of(
             std::span(result.data).subspan(number * width, width),
             [](std::byte byte) { return byte == std::byte{OperatorCall::kDefaultFiller}; });
}

// The largest number of a result, or 1.
double scale_of(const CallResult& result, const std::vector<double>& numbers) {
  double scale = 1;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (std::abs(numbers[i]) > scale && std::isfinite(numbers[i]) && !is_unwritten(result, i)) {
      scale = std::abs(numbers[i]);
    }
  }
  return scale;
}

// How far rounding may move a number of this result. A sum of n terms rounds n times, each time
// relative to a partial sum, which may be far larger than a total that cancels.
double tolerance_of(const Operator& op, const OperatorCall& call, const CallResult& result,
                    const std::vector<double>& numbers) {
  if (!is_floating(number_type(result.dtype))) return op.interpolates ? 1 : 0;
  double rounding = rounding_of(result.dtype);
  std::int64_t terms = 4;
  for (const CallTensor& tensor : call.tensors) {
    rounding = std::max(rounding, rounding_of(tensor.dtype));
    terms = std::max(
        terms, rough_numel(tensor.sizes) / std::max<std::int64_t>(rough_numel(result.sizes), 1));
    for (const std::int64_t size : tensor.sizes) terms = std::max(terms, size);
    if (op.convolves) terms = std::max(terms, rough_numel(tensor.sizes) / 2);
  }
  // Float32 really rounds 128 times finer than is assumed, so this covers sums of 160,000 terms.
  constexpr std::int64_t kMostTerms = 1250;
  return 2 * rounding * static_cast<double>(std::min(terms, kMostTerms)) *
         scale_of(result, numbers);
}

// Whether a sum overflows, or then gives NaN, depends on its order, so all such values are alike.
// So are those within a rounding or a doubling of the dtype's limit.
double distance(double a, double b, ScalarType dtype) {
  const double limit = limit_of(dtype);
  if (!(std::abs(a) < limit) && !(std::abs(b) < limit)) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b)
                                              : std::numeric_limits<double>::infinity();
}

bool same_shape(const CallResult& a, const CallResult& b) {
  return a.sizes == b.sizes && a.dtype == b.dtype && a.data.size() == b.data.size();
}

// Whether the logarithm of a determinant says that it is about 0, so that rounding decides its
// sign.
bool is_near_singular(const Outcome& outcome) {
  if (outcome.call_results.empty()) return false;
  const CallResult& logarithm = outcome.call_results.back();
  return std::ranges::any_of(numbers_in(logarithm.data, logarithm.dtype),
                             [](double number) { return !(number > -5); });
}

// For each number of a result, how far the nudged calls moved it.
std::vector<double> movement_of(std::size_t index, const CallResult& expected,
                                const std::vector<double>& numbers,
                                std::span<const Outcome> nudged) {
  std::vector<double> movement(numbers.size());
  for (const Outcome& other : nudged) {
    const bool is_comparable =
        index < other.call_results.size() && same_shape(other.call_results[index], expected);
    const auto moved = is_comparable ? numbers_in(other.call_results[index].data, expected.dtype)
                                     : std::vector<double>();
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const double step = is_comparable ? distance(moved[i], numbers[i], expected.dtype)
                                        : std::numeric_limits<double>::infinity();
      const bool is_exact = !is_floating(number_type(expected.dtype));
      movement[i] = std::max(movement[i],
                             is_exact && step > 0 ? std::numeric_limits<double>::infinity() : step);
    }
  }
  return movement;
}

}  // namespace

std::optional<ResultMismatch> compare_results(const Operator& op, const OperatorCall& call,
                                              const Outcome& actual, const Outcome& expected,
                                              std::span<const Outcome> nudged) {
  if (actual.call_results.size() != expected.call_results.size()) {
    return ResultMismatch{std::min(actual.call_results.size(), expected.call_results.size())};
  }
  if (op.jumps_when_singular && (is_near_singular(actual) || is_near_singular(expected))) {
    return std::nullopt;
  }
  for (std::size_t index = 0; index < expected.call_results.size(); ++index) {
    const CallResult& found = actual.call_results[index];
    const CallResult& wanted = expected.call_results[index];
    if (!same_shape(found, wanted)) return ResultMismatch{index};
    if (found.data == wanted.data) continue;
    const bool holds_indices =
        wanted.dtype == ScalarType::Long && (index > 0 || op.name().contains("::arg"));
    if (op.picks_among_ties && holds_indices &&
        (has_ties(call.tensors[0]) || has_empty_window(expected.call_results.front()))) {
      continue;
    }
    const std::vector<double> ours = numbers_in(found.data, found.dtype);
    const std::vector<double> theirs = numbers_in(wanted.data, wanted.dtype);
    const std::vector<double> movement = movement_of(index, wanted, theirs, nudged);
    const double tolerance = tolerance_of(op, call, wanted, theirs);
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      if (distance(ours[i], theirs[i], wanted.dtype) > tolerance + (4 * movement[i]) &&
          !is_unwritten(wanted, i)) {
        return ResultMismatch{index, i, ours[i], theirs[i], tolerance, is_unwritten(found, i)};
      }
    }
  }
  return std::nullopt;
}

bool has_empty_window(const CallResult& maxima) {
  return std::ranges::contains(numbers_in(maxima.data, maxima.dtype),
                               -std::numeric_limits<double>::infinity());
}

bool shows_nothing(const Outcome& outcome) {
  bool has_numbers = false;
  for (const CallResult& result : outcome.call_results) {
    const auto width = static_cast<std::size_t>(item_size(number_type(result.dtype)));
    for (std::size_t i = 0; i < result.data.size() / width; ++i) {
      const double number =
          numbers_in(std::span(result.data).subspan(i * width, width), result.dtype)[0];
      if (!std::isnan(number) && !is_unwritten(result, i)) return false;
      has_numbers = true;
    }
  }
  return has_numbers;
}

bool differs_widely(const Outcome& actual, const Outcome& expected) {
  for (const auto& [found, wanted] : std::views::zip(actual.call_results, expected.call_results)) {
    if (!is_floating(number_type(wanted.dtype)) || found.data == wanted.data) continue;
    const std::vector<double> ours = numbers_in(found.data, found.dtype);
    const std::vector<double> theirs = numbers_in(wanted.data, wanted.dtype);
    const double allowed = scale_of(wanted, theirs) / 8;
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      if (distance(ours[i], theirs[i], wanted.dtype) > allowed && !is_unwritten(wanted, i)) {
        return true;
      }
    }
  }
  return false;
}

bool is_reordered(const Outcome& actual, const Outcome& expected) {
  for (const auto& [found, wanted] : std::views::zip(actual.call_results, expected.call_results)) {
    if (!is_floating(number_type(wanted.dtype)) || found.data == wanted.data) continue;
    std::array sides{numbers_in(found.data, found.dtype), numbers_in(wanted.data, wanted.dtype)};
    for (auto& numbers : sides) {
      std::erase_if(numbers, [](double number) { return std::isnan(number); });
    }
    if (sides[0] == sides[1]) continue;
    for (auto& numbers : sides) std::ranges::sort(numbers);
    if (sides[0] == sides[1]) return true;
  }
  return false;
}

std::string describe_mismatch(const OperatorCall& call, const Outcome& actual,
                              const Outcome& expected, const ResultMismatch& mismatch) {
  if (mismatch.result >= std::min(actual.call_results.size(), expected.call_results.size())) {
    return fmt::format("there are {} results, expected {}", actual.call_results.size(),
                       expected.call_results.size());
  }
  // The tensors that the call writes come first, and then what it returns.
  std::vector<std::string> names;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (call.tensors[i].written) names.push_back(tensor_name(call, i));
  }
  const bool is_only_return = expected.call_results.size() == names.size() + 1;
  const std::string name = mismatch.result < names.size() ? names[mismatch.result]
                           : is_only_return
                               ? "result"
                               : fmt::format("result{}", mismatch.result - names.size());
  const CallResult& found = actual.call_results[mismatch.result];
  const CallResult& wanted = expected.call_results[mismatch.result];
  if (!mismatch.number) {
    return fmt::format("{} is {} {}, expected {} {}", name, found.dtype, found.sizes, wanted.dtype,
                       wanted.sizes);
  }
  Dims index = wanted.sizes;
  auto rest = static_cast<std::int64_t>(*mismatch.number / (is_complex(wanted.dtype) ? 2 : 1));
  for (std::int64_t& size_then_index : std::views::reverse(index)) {
    size_then_index = std::exchange(rest, rest / size_then_index) % size_then_index;
  }
  const std::string_view part = !is_complex(wanted.dtype)   ? ""
                                : *mismatch.number % 2 == 0 ? ".real"
                                                            : ".imag";
  const std::string value =
      mismatch.is_unwritten ? "never written" : fmt::format("{:.6g}", mismatch.actual);
  return fmt::format("{}{}{} is {}, expected {:.6g}", name, index, part, value, mismatch.expected);
}

bool depends_on_filler(const Outcome& control, const Outcome& refilled) {
  if (control.call_results.size() != refilled.call_results.size()) return true;
  for (std::size_t index = 0; index < control.call_results.size(); ++index) {
    const CallResult& first = control.call_results[index];
    const CallResult& second = refilled.call_results[index];
    if (!same_shape(first, second)) return true;
    // A byte that was left unwritten follows the filler, and does no harm.
    for (std::size_t i = 0; i < first.data.size(); ++i) {
      const bool is_filler = first.data[i] == std::byte{OperatorCall::kDefaultFiller} &&
                             second.data[i] == std::byte{kOtherFiller};
      if (first.data[i] != second.data[i] && !is_filler) return true;
    }
  }
  return false;
}

OperatorCall nudged_call(OperatorCall call, int direction) {
  Random random(0, 0);
  for (CallTensor& tensor : std::span(call.tensors).first(count_inputs(call))) {
    if (!is_floating(number_type(tensor.dtype))) continue;
    tensor.elements = numbers_in(tensor);
    for (double& number : tensor.elements) {
      number *= 1 + (2 * rounding_of(tensor.dtype) * (random.percent(50) ? direction : -direction));
    }
  }
  return call;
}

}  // namespace layoutcheck
