#include "fuzz/operators/ambiguity.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {

std::vector<std::size_t> index_tensors(const OperatorCall& call) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 1, inputs = count_inputs(call); i < inputs; ++i) {
    if (tensor_name(call, i).starts_with("ind")) positions.push_back(i);
  }
  return positions;
}

std::optional<std::size_t> scatter_dim(const Operator& op, const OperatorCall& call) {
  const auto position = op.position_of("dim");
  if (!position || !op.has(Fact::Scatters)) return std::nullopt;
  const std::int64_t rank = std::ssize(call.tensors[1].sizes);
  if (rank == 0) return std::nullopt;
  return ((std::get<std::int64_t>(call.args[*position].value) % rank) + rank) % rank;
}

bool has_repeated_indices(const Operator& op, const OperatorCall& call) {
  std::vector<const CallTensor*> indices;
  for (const std::size_t i : index_tensors(call)) indices.push_back(&call.tensors[i]);
  const auto is_unique = [](const CallTensor* index) {
    return index->dtype == ScalarType::Bool || !has_ties(*index);
  };
  if (std::ranges::all_of(indices, is_unique)) return false;
  const Dims& sizes = indices[0]->sizes;
  // Two writes of a scatter meet only if they differ in nothing but their place along its dim.
  if (const auto dim = scatter_dim(op, call)) {
    const std::vector<double> numbers = numbers_in(*indices[0]);
    const std::int64_t inner = rough_numel(IntList(std::span(sizes).subspan(*dim + 1)));
    std::set<std::pair<std::int64_t, double>> places;
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
      if (!places.emplace(i - (i / inner % sizes[*dim] * inner), numbers[i]).second) return true;
    }
    return false;
  }
  // One index without repeats keeps the writes apart, unless it is broadcast with another.
  return std::ranges::none_of(indices, is_unique) ||
         std::ranges::any_of(indices, [&](const CallTensor* index) {
           return index->dtype == ScalarType::Bool || index->sizes != sizes;
         });
}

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

}  // namespace layoutcheck
