#include "fuzz/compare/results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/ambiguity.h"
#include "fuzz/operators/special_values.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

constexpr std::byte kFiller{OperatorCall::kDefaultFiller};

// The operator may sum along a dim, or over all the elements that give one of the result.
std::int64_t most_terms(const Operator& op, const OperatorCall& call, const CallResult& result) {
  std::int64_t terms = 1;
  for (const CallTensor& tensor : call.tensors) {
    const std::int64_t numel = rough_numel(tensor.sizes);
    terms = std::max(terms, numel / std::max<std::int64_t>(rough_numel(result.sizes), 1));
    for (const std::int64_t size : tensor.sizes) terms = std::max(terms, size);
    if (op.has(Fact::Convolves)) terms = std::max(terms, numel / 2);
  }
  return terms;
}

// The magnitude of the smallest float input, up to 1.
double scale_of_inputs(const OperatorCall& call) {
  double scale = 1;
  for (const CallTensor& tensor : std::span(call.tensors).first(count_inputs(call))) {
    if (epsilon_of(tensor.dtype) == 0) continue;
    double largest = tensor.elements.empty() ? std::max(-tensor.min, tensor.max) : 0;
    for (const double number : tensor.elements) {
      if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
    }
    scale = std::min(scale, largest);
  }
  return scale;
}

Tolerance tolerance_of(const Operator& op, const OperatorCall& call, const CallResult& result) {
  Tolerance tolerance{
      .integers = op.has(Fact::Upsamples) && !op.has(Fact::TakesNearest) ? 1.0 : 0.0,
      .filler = kFiller};
  if (is_exact(op, call)) return tolerance;
  tolerance.epsilon = std::max(epsilon_of(call), epsilon_of(result.dtype));
  tolerance.input_scale = scale_of_inputs(call);
  // An overflow may go either way, but what an infinite input leads to does not depend on an order.
  tolerance.has_exact_infinities = !op.has(Fact::KeepsRunningMean) &&
                                   std::ranges::any_of(call.tensors, [](const CallTensor& tensor) {
                                     return special_values_in(tensor).any();
                                   });
  if (!op.schema.is_pointwise) tolerance.terms = most_terms(op, call, result);
  return tolerance;
}

bool same_shape(const CallResult& a, const CallResult& b) {
  return a.sizes == b.sizes && a.dtype == b.dtype && a.data.size() == b.data.size();
}

double number_at(const CallResult& result, std::size_t number) {
  const auto width = static_cast<std::size_t>(item_size(number_type(result.dtype)));
  return numbers_in(std::span(result.data).subspan(number * width, width), result.dtype)[0];
}

// Whether the logarithm of a determinant says that it is about 0, so that rounding decides its
// sign.
bool is_near_singular(const Outcome& outcome) {
  const CallResult& logarithm = outcome.call_results.back();
  return std::ranges::any_of(numbers_in(logarithm.data, logarithm.dtype),
                             [](double number) { return !(number > -5); });
}

// Compares the numbers raised to `power`.
bool is_within_rounding_of_largest(const CallResult& found, const CallResult& wanted, int power) {
  const std::vector<double> numbers = numbers_in(wanted.data, wanted.dtype);
  double largest = 0;
  for (const double number : numbers) largest = std::max(largest, std::abs(number));
  const auto raised = [&](double number) { return std::copysign(std::pow(number, power), number); };
  return std::ranges::equal(numbers_in(found.data, found.dtype), numbers, [&](double a, double b) {
    return gap(raised(a), raised(b)) <= 16 * epsilon_of(wanted.dtype) * raised(largest);
  });
}

// Whether the operator may rightly give several values for this result.
bool is_ambiguous(const Operator& op, const OperatorCall& call, std::size_t index,
                  const Outcome& actual, const Outcome& expected) {
  const bool holds_indices = expected.call_results[index].dtype == ScalarType::Long &&
                             (index > 0 || op.has(Fact::GivesOnlyIndices));
  if (op.has(Fact::PicksAmongTies) && holds_indices &&
      (has_ties(call.tensors[0]) || has_empty_window(expected.call_results.front()))) {
    return true;
  }
  const CallResult& wanted = expected.call_results[index];
  const CallResult& found = actual.call_results[index];
  return (op.has(Fact::SumsAll) && is_within_rounding_of_largest(found, wanted, 1)) ||
         (op.has(Fact::ExpandsSquares) && !is_narrow(epsilon_of(wanted.dtype)) &&
          is_within_rounding_of_largest(found, wanted, 2)) ||
         (op.has(Fact::JumpsWhenSingular) && is_near_singular(expected)) ||
         (op.has(Fact::WritesByIndex) && has_repeated_indices(op, call)) ||
         (op.has(Fact::MultipliesAll) && may_leave_range(op, call));
}

}  // namespace

double epsilon_of(const OperatorCall& call) {
  double epsilon = 0;
  for (const CallTensor& tensor : call.tensors) {
    epsilon = std::max(epsilon, epsilon_of(tensor.dtype));
  }
  return epsilon;
}

bool is_exact(const Operator& op, const OperatorCall& call) {
  // A cast between floats rounds, and may do so twice on one path.
  const auto casts = [&](const CallTensor& tensor) {
    return epsilon_of(tensor.dtype) > 0 && tensor.dtype != call.tensors[0].dtype;
  };
  const auto accumulates = op.position_of("accumulate");
  return op.has(Fact::OnlyMoves) && std::ranges::none_of(call.tensors, casts) &&
         !(accumulates && call.args[*accumulates] == Argument{true});
}

ResultMismatch compare_results(const Operator& op, const OperatorCall& call, const Outcome& actual,
                               const Outcome& expected, std::span<const Outcome> nudged) {
  constexpr Deviation kFar{Distance::Far};
  if (actual.call_results.size() != expected.call_results.size()) {
    return {std::min(actual.call_results.size(), expected.call_results.size()), kFar, true};
  }
  ResultMismatch worst;
  bool is_slight = true;
  for (std::size_t index = 0; index < expected.call_results.size(); ++index) {
    const CallResult& found = actual.call_results[index];
    const CallResult& wanted = expected.call_results[index];
    if (found == wanted || (index > 0 && op.has(Fact::SavesForBackward))) continue;
    std::vector<Packed> moved;
    for (const Outcome& other : nudged) {
      if (index < other.call_results.size() && same_shape(other.call_results[index], wanted)) {
        moved.emplace_back(other.call_results[index].data);
      }
    }
    ResultMismatch own{index, kFar, true};
    if (same_shape(found, wanted)) {
      own = {index, compare_numbers(wanted.dtype, found.data, wanted.data,
                                    tolerance_of(op, call, wanted), moved)};
    }
    // A nudge that changes the result's sizes, or has the call refused, has moved every number.
    if (own.distance() == Distance::Far &&
        (moved.size() < nudged.size() ||
         (!own.is_shape && is_ambiguous(op, call, index, actual, expected)))) {
      own.deviation.distance = Distance::Sensitive;
    }
    if (own.distance() == Distance::Far) is_slight &= own.deviation.is_slight;
    if (own.distance() > worst.distance()) worst = own;
  }
  worst.deviation.is_slight = is_slight;
  return worst;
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
      if (std::isfinite(number_at(result, i)) &&
          !is_unwritten(result.dtype, result.data, i, kFiller)) {
        return false;
      }
      has_numbers = true;
    }
  }
  return has_numbers;
}

std::string describe_mismatch(const OperatorCall& call, const Outcome& actual,
                              const Outcome& expected, const WrongResult& mismatch) {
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
  if (mismatch.is_shape) {
    return fmt::format("{} is {} {}, expected {} {}", name, found.dtype, found.sizes, wanted.dtype,
                       wanted.sizes);
  }
  const std::size_t number = mismatch.number;
  Dims index = wanted.sizes;
  auto rest = static_cast<std::int64_t>(number / (is_complex(wanted.dtype) ? 2 : 1));
  for (std::int64_t& size_then_index : std::views::reverse(index)) {
    size_then_index = std::exchange(rest, rest / size_then_index) % size_then_index;
  }
  const std::string_view part = !is_complex(wanted.dtype) ? ""
                                : number % 2 == 0         ? ".real"
                                                          : ".imag";
  const double ours = number_at(found, number);
  const double theirs = number_at(wanted, number);
  // An exact result may differ in its last digit alone.
  const int digits = fmt::format("{:.6g}", ours) == fmt::format("{:.6g}", theirs) ? 17 : 6;
  const std::string value = is_unwritten(found.dtype, found.data, number, kFiller)
                                ? "never written"
                                : fmt::format("{:.{}g}", ours, digits);
  return fmt::format("{}{}{} is {}, expected {:.{}g}", name, index, part, value, theirs, digits);
}

bool depends_on_filler(const Outcome& control, const Outcome& refilled) {
  if (control.call_results.size() != refilled.call_results.size()) return true;
  for (std::size_t index = 0; index < control.call_results.size(); ++index) {
    const CallResult& first = control.call_results[index];
    const CallResult& second = refilled.call_results[index];
    if (!same_shape(first, second)) return true;
    // A byte that was left unwritten follows the filler, and does no harm.
    for (std::size_t i = 0; i < first.data.size(); ++i) {
      const bool is_filler = first.data[i] == kFiller && second.data[i] == std::byte{kOtherFiller};
      if (first.data[i] != second.data[i] && !is_filler) return true;
    }
  }
  return false;
}

}  // namespace layoutcheck
