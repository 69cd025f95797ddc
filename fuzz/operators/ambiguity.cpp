#include "fuzz/operators/ambiguity.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "fuzz/operators/preconditions.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

bool has_repeated_indices(const Operator& op, const OperatorCall& call) {
  std::vector<const CallTensor*> indices;
  for (std::size_t i = 1, inputs = count_inputs(call); i < inputs; ++i) {
    if (tensor_name(call, i).starts_with("ind")) indices.push_back(&call.tensors[i]);
  }
  const auto is_unique = [](const CallTensor* index) {
    return index->dtype == ScalarType::Bool || !has_ties(*index);
  };
  if (std::ranges::all_of(indices, is_unique)) return false;
  const Dims& sizes = indices[0]->sizes;
  // A scatter writes apart if it has one index along its dim.
  if (const auto position = op.position_of("dim");
      position && op.name().contains("scatter") && !sizes.empty()) {
    const std::int64_t dim = std::get<std::int64_t>(call.args[*position].value) % std::ssize(sizes);
    return sizes[dim < 0 ? dim + std::ssize(sizes) : dim] != 1;
  }
  // One index without repeats keeps the writes apart, unless it is broadcast with another.
  return std::ranges::none_of(indices, is_unique) ||
         std::ranges::any_of(indices, [&](const CallTensor* index) {
           return index->dtype == ScalarType::Bool || index->sizes != sizes;
         });
}

// Whether, in some order, a partial product would overflow or underflow. It never comes back.
bool may_leave_range(const Operator& op, const OperatorCall& call) {
  std::vector<ScalarType> dtypes;
  std::ranges::transform(call.tensors, std::back_inserter(dtypes), &CallTensor::dtype);
  if (const auto* const name = call.args.back().as<std::string>()) {
    dtypes.push_back(from_name<ScalarType>(*name).value());
  }
  double largest_exponent = std::numeric_limits<double>::infinity();
  for (const ScalarType dtype :
       dtypes | std::views::transform(number_type) | std::views::filter(is_floating)) {
    largest_exponent = std::min(largest_exponent, std::log2(limit_of(dtype)) - 1);
  }
  const CallTensor& input = call.tensors[0];
  std::vector<double> exponents;
  for (const double number : numbers_in(input)) {
    exponents.push_back(number == 0 ? 0 : std::log2(std::abs(number)));
  }
  std::ranges::sort(exponents);
  const bool is_along_a_dim = op.position_of("dim") && !input.sizes.empty();
  const std::int64_t factors =
      std::min(std::ssize(exponents), is_along_a_dim ? std::ranges::max(input.sizes) : INT64_MAX);
  double least = 0;
  double most = 0;
  for (std::int64_t i = 0; i < factors; ++i) {
    least += std::min(exponents[i], 0.0);
    most += std::max(exponents[exponents.size() - 1 - i], 0.0);
  }
  return std::max(-least, most) > largest_exponent;
}

}  // namespace

std::optional<std::string_view> find_ambiguity(const Operator& op, const OperatorCall& call) {
  if (op.needs_unique_indices && has_repeated_indices(op, call)) {
    return "an index is repeated, so either write may be kept";
  }
  if (op.multiplies_all && may_leave_range(op, call)) {
    return "a partial product may leave the range of its dtype, so the order decides the result";
  }
  return find_broken_precondition(op, call);
}

}  // namespace layoutcheck
