#include "fuzz/operators/probes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "fuzz/compare/results.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/random.h"
#include "fuzz/kinds/calls/tensor_shrinker.h"
#include "fuzz/operators/ambiguity.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// A call whose elements are listed one by one is slow to send, so it is kept to this many.
constexpr std::int64_t kMostListed = 1 << 17;

bool holds_floats(const CallTensor& tensor) { return is_floating(number_type(tensor.dtype)); }

std::span<CallTensor> inputs_of(OperatorCall& call) {
  return std::span(call.tensors).first(count_inputs(call));
}

// An input that was sorted, such as a list of boundaries, may have to be.
void give_values(CallTensor& tensor, const std::function<double()>& draw) {
  const bool was_sorted = tensor.elements.size() > 1 && std::ranges::is_sorted(tensor.elements);
  tensor.elements.resize(rough_numel(tensor.sizes) * (is_complex(tensor.dtype) ? 2 : 1));
  std::ranges::generate(tensor.elements, draw);
  if (was_sorted) std::ranges::sort(tensor.elements);
}

// Sums and products of these are exact in every dtype.
void give_small_integers(const Operator& op, OperatorCall& call) {
  Random random(0, 0);
  for (CallTensor& tensor : inputs_of(call)) {
    // They keep to the signs of its range, and to the range itself if that is small.
    const auto least = static_cast<std::int64_t>(
        tensor.max < 0 ? -2 : std::clamp(std::ceil(tensor.min), -1.0, 1.0));
    const auto most =
        static_cast<std::int64_t>(std::clamp(std::floor(tensor.max), -1.0, least == 1 ? 2.0 : 1.0));
    if (!holds_floats(tensor) || least >= most) continue;
    give_values(tensor, [&] {
      // One 0 would hide every other factor of a product.
      return static_cast<double>(op.has(Fact::MultipliesAll) ? random.one_of({-1, 1})
                                                             : random.between(least, most));
    });
  }
}

// Most functions have no pole here, and a sum of these does not cancel.
void give_positive_values(OperatorCall& call) {
  Random random(1, 0);
  for (CallTensor& tensor : inputs_of(call)) {
    if (!holds_floats(tensor)) continue;
    const double least = tensor.max > 1 ? 1 : 0.5;
    give_values(tensor, [&] { return least * (1 + (static_cast<double>(random.below(64)) / 64)); });
  }
}

void widen_dtypes(OperatorCall& call, bool widens_integers) {
  const ScalarType first = call.tensors[0].dtype;
  const ScalarType wider =
      is_narrow(epsilon_of(call)) || widens_integers ? ScalarType::Float : ScalarType::Double;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    CallTensor& tensor = call.tensors[i];
    if (is_floating(tensor.dtype) || (widens_integers && i == 0)) tensor.dtype = wider;
    if (is_complex(tensor.dtype)) tensor.dtype = ScalarType::ComplexDouble;
  }
  for (Argument& argument : call.args) {
    if (argument == Argument{std::string(name_of(first))}) argument = {std::string(name_of(wider))};
  }
}

// Each index stays within those that the call had, which the operator accepts.
void separate_indices(const Operator& op, OperatorCall& call) {
  const auto dim = scatter_dim(op, call);
  for (const std::size_t position : index_tensors(call)) {
    CallTensor& index = call.tensors[position];
    if (index.dtype == ScalarType::Bool || index.sizes.contains(0)) continue;
    const std::int64_t inner =
        dim ? rough_numel(IntList(std::span(index.sizes).subspan(*dim + 1))) : 1;
    const std::int64_t length = dim ? index.sizes[*dim] : rough_numel(index.sizes);
    const auto places =
        std::max(length, static_cast<std::int64_t>(std::ranges::max(numbers_in(index))) + 1);
    std::int64_t i = 0;
    index.elements.clear();
    give_values(index, [&] {
      const std::int64_t along = i / inner % length;
      const std::int64_t line = (i / inner / length) + (i % inner);
      ++i;
      return static_cast<double>(places - 1 - ((along + line) % places));
    });
  }
}

// Halves each size that is one of `sizes`. Returns false if none can be halved.
bool halve_sizes(OperatorCall& call, std::vector<std::int64_t>& sizes, Reach reach) {
  bool has_halved = false;
  // The least goes first, so that no size is taken for another that has just become it.
  for (std::int64_t& size : std::views::reverse(sizes)) {
    if (size < 4) continue;
    lower_every_size(call, size, size / 2, reach);
    size /= 2;
    has_halved = true;
  }
  return has_halved;
}

}  // namespace

std::int64_t count_elements(const OperatorCall& call) {
  std::int64_t count = 0;
  for (const CallTensor& tensor : call.tensors) {
    count += std::min(rough_numel(tensor.sizes), std::int64_t{1} << 48U);
  }
  return count;
}

std::optional<OperatorCall> smaller_call(const Operator& op, const OperatorCall& call,
                                         std::int64_t most_elements, Target& aten) {
  std::set<std::int64_t, std::greater<>> distinct;
  for (const CallTensor& tensor : call.tensors) {
    distinct.insert(tensor.sizes.begin(), tensor.sizes.end());
  }
  // Sizes that depend on each other fall together, so each run of neighbouring ones is tried.
  const std::vector<std::int64_t> by_size(distinct.begin(), distinct.end());
  for (std::size_t length = 1; length <= by_size.size(); ++length) {
    for (std::size_t first = 0; first + length <= by_size.size(); ++first) {
      for (const Reach reach : {Reach::Arguments, Reach::SameSize}) {
        const auto chosen = std::span(by_size).subspan(first, length);
        std::vector<std::int64_t> sizes(chosen.begin(), chosen.end());
        OperatorCall smaller = call;
        while (count_elements(smaller) > most_elements && halve_sizes(smaller, sizes, reach)) {
        }
        if (count_elements(smaller) <= most_elements && complete_call(op, smaller, aten) &&
            count_elements(smaller) <= kMaxCallElements) {
          return smaller;
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<OperatorCall> probe_of(Probe probe, const Operator& op, OperatorCall call,
                                     Target& aten) {
  const std::int64_t count = count_elements(call);
  if (count == 0) return std::nullopt;
  if (const std::int64_t most = probe == Probe::SmallerSizes ? count / 2 : count;
      count > std::min(most, kMostListed)) {
    auto smaller = smaller_call(op, call, std::min(most, kMostListed), aten);
    if (!smaller) return std::nullopt;
    call = std::move(*smaller);
  }
  if (probe == Probe::SmallIntegers) give_small_integers(op, call);
  if (probe == Probe::PositiveValues) give_positive_values(call);
  if (probe == Probe::WiderDtype) {
    const bool may_tie = op.has(Fact::PicksAmongTies);
    widen_dtypes(call, may_tie && !holds_floats(call.tensors[0]));
    if (may_tie) {
      // Its values can now all be different.
      call.tensors[0].elements.clear();
      call.tensors[0].max = std::max(call.tensors[0].max, call.tensors[0].min + 1);
    }
    if (!call.out.empty() && !complete_call(op, call, aten)) return std::nullopt;
  }
  if (op.has(Fact::WritesByIndex) && has_repeated_indices(op, call)) separate_indices(op, call);
  return call;
}

std::optional<OperatorCall> widened_call(const Operator& op, OperatorCall call, Target& aten) {
  if (count_elements(call) > kMostListed) return std::nullopt;
  for (CallTensor& tensor : inputs_of(call)) {
    if (holds_floats(tensor)) tensor.elements = numbers_in(tensor);
  }
  widen_dtypes(call, false);
  if (!call.out.empty() && !complete_call(op, call, aten)) return std::nullopt;
  return call;
}

OperatorCall nudged_call(OperatorCall call, std::uint64_t draw) {
  const double epsilon = epsilon_of(call);
  const double share = nudge_for(epsilon);
  Random random(draw / 2, 0);
  const auto nudge = [&](double& number) {
    // Equal steps would leave a singular matrix singular. A narrow dtype has room for only one.
    const double step =
        is_narrow(epsilon) ? share : share * static_cast<double>(random.between(8, 24)) / 16;
    number *= 1 + (random.percent(50) == (draw % 2 == 0) ? step : -step);
  };
  for (CallTensor& tensor : inputs_of(call)) {
    if (!holds_floats(tensor)) continue;
    if (tensor.elements.empty() && rough_numel(tensor.sizes) > kMostListed) {
      nudge(tensor.min);
      nudge(tensor.max);
    } else {
      std::ranges::for_each(tensor.elements = numbers_in(tensor), nudge);
      // Equal rows, as of a singular matrix, must part too. The first draw keeps them equal, so
      // that a broadcast layout can hold it.
      if (draw > 0) tensor.repeats.clear();
    }
  }
  return call;
}

}  // namespace layoutcheck
