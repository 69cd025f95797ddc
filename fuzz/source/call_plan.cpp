#include "fuzz/source/call_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/random.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

using Symbols = std::map<std::string, std::int64_t>;

// A float this large is a mask's, and so is an infinity.
constexpr double kMaskValue = 1e4;

std::int64_t upper_bound_of(const ExportedProgram& source, const std::string& name,
                            std::span<const Dims> bounds) {
  const SizeSymbol& symbol = source.symbols.at(name);
  std::int64_t upper = symbol.upper.value_or((2 * symbol.example) + 1);
  // A compiler plans no memory for the bound, which may then be any huge number.
  if (bounds.empty()) upper = std::min(upper, (4 * symbol.example) + 1);
  for (const DynamicDim& dim : source.dynamic_dims) {
    if (dim.symbol != name || dim.input >= bounds.size()) continue;
    upper = std::min(upper, (bounds[dim.input][dim.dim] - dim.offset) / dim.factor);
  }
  return upper;
}

// A model may refuse a size in its range, so later tries move towards the example's.
std::vector<PlannedCall> tries_at(const ExportedProgram& source, const Symbols& symbols) {
  std::vector<PlannedCall> tries{{InputValues::Shuffled, symbols}};
  for (const std::int64_t quarters : {0, 1, 2, 3}) {
    Symbols nearer = symbols;
    for (auto& [name, size] : nearer) {
      size += (source.symbols.at(name).example - size) * quarters / 4;
    }
    tries.push_back({InputValues::Shuffled, std::move(nearer), true});
  }
  // A model that takes only multiples of some number takes those of its example, and often half.
  Symbols multiples = symbols;
  for (auto& [name, size] : multiples) {
    const std::int64_t example = std::max<std::int64_t>(source.symbols.at(name).example, 1);
    size = size >= example ? size - (size % example) : std::max(size, example / 2);
  }
  tries.push_back({InputValues::Shuffled, std::move(multiples), true});
  return tries;
}

// Positions must go on counting, as a repeated one would be written twice.
bool are_positions(const std::vector<double>& numbers) {
  const auto is_gap = [](double a, double b) { return b != a + 1; };
  return numbers.size() > 1 && std::ranges::adjacent_find(numbers, is_gap) == numbers.end();
}

// They end at the last index, and differ if they can.
void spread_indices(std::vector<double>& numbers, std::int64_t range) {
  const std::int64_t count = std::ssize(numbers);
  const std::int64_t step = are_positions(numbers) ? 1 : std::max<std::int64_t>(range / count, 1);
  for (std::int64_t i = 0; i < count; ++i) {
    numbers[i] = static_cast<double>(range - 1 - ((count - 1 - i) * step % range));
  }
}

// The example's numbers, cut short or continued to `count`.
std::vector<double> resized_numbers(const std::vector<double>& example, std::size_t count) {
  const bool counts_up = are_positions(example);
  std::vector<double> numbers(count);
  for (std::size_t i = 0; i < count && !example.empty(); ++i) {
    numbers[i] = counts_up ? example[0] + static_cast<double>(i) : example[i % example.size()];
  }
  return numbers;
}

void vary(std::vector<double>& numbers, bool holds_indices, InputValues values, Random& random) {
  const auto unit = [&] { return std::ldexp(static_cast<double>(random.bits() >> 11U), -53); };
  auto [least, most] = std::ranges::minmax(numbers);
  if (least == most && holds_indices) {
    // Counting from 0 is the likeliest to be valid. A lone index must still change.
    const double top = std::clamp(most, 1.0, 1e6);
    for (double& number : numbers) number = std::floor(unit() * (top + 1));
    if (numbers.size() == 1 && numbers[0] == most) numbers[0] = most == top ? top - 1 : top;
    return;
  }
  if (least == most) {
    const double radius = most == 0 ? 1 : std::abs(most) / 2;
    least -= radius;
    most += radius;
    for (double& number : numbers) number = std::lerp(least, most, unit());
  }
  for (std::size_t i = numbers.size(); i > 1; --i) {
    std::swap(numbers[i - 1], numbers[random.below(i)]);
  }
  if (holds_indices || values == InputValues::Shuffled) return;
  if (values == InputValues::Wide) {
    // An example from 0 to 1 would never show a missing ReLU, or a clamp at 6.
    const double radius = 4 * std::max({-least, most, 2.0});
    for (double& number : numbers) number = radius * ((2 * unit()) - 1);
    return;
  }
  // Shuffled noise looks much alike to a trained network, and a gradient does not.
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double ramp = (static_cast<double>(i) + unit()) / static_cast<double>(numbers.size());
    const double share = values == InputValues::Graded ? ramp : values == InputValues::High ? 1 : 0;
    numbers[i] = std::midpoint(numbers[i], std::lerp(least, most, share));
  }
}

CallResult input_like(const CallResult& example, const Dims& sizes, const PlannedCall& call,
                      std::size_t position, Random& random) {
  CallResult input{sizes, example.dtype};
  const auto count = static_cast<std::size_t>(rough_numel(sizes));
  if (!has_values(number_type(example.dtype)) || count == 0) {
    input.data = example.data;
    input.data.resize(count * item_size(example.dtype));
    return input;
  }
  std::vector<double> numbers = resized_numbers(numbers_in(example.data, example.dtype),
                                                count * (is_complex(example.dtype) ? 2 : 1));
  const bool is_float = is_floating(number_type(example.dtype));
  const bool is_mask = is_float && std::ranges::any_of(numbers, [](double number) {
                         return !std::isfinite(number) || number <= -kMaskValue;
                       });
  const bool holds_indices = !is_float || is_mask;
  if (call.ranges.contains(position)) {
    spread_indices(numbers, call.ranges.at(position));
  } else if (call.values == InputValues::Example || call.values == InputValues::Indices ||
             (holds_indices && call.keeps_indices)) {
    if (sizes == example.sizes) return example;
  } else {
    vary(numbers, holds_indices, call.values, random);
  }
  pack_elements({.sizes = sizes, .dtype = example.dtype, .elements = std::move(numbers)},
                input.data);
  return input;
}

}  // namespace

std::vector<std::vector<PlannedCall>> plan_calls(const ExportedProgram& source,
                                                 std::span<const Dims> bounds) {
  using enum InputValues;
  std::vector<std::vector<PlannedCall>> plan{{{Example}}};
  const bool has_branches =
      std::ranges::any_of(source.graph.instructions,
                          [](const Instruction& node) { return node.name.ends_with("cond"); });
  for (const InputValues values : {Shuffled, Graded, Wide, Low, High}) {
    if (values < Low || has_branches) plan.push_back({{values}, {values, {}, true}});
  }
  if (source.symbols.empty()) return plan;
  Symbols lower;
  Symbols upper;
  Symbols between;
  for (const auto& [name, symbol] : source.symbols) {
    // The exporter takes no dim to be empty.
    lower[name] = std::max<std::int64_t>(symbol.lower, 1);
    upper[name] = std::max(upper_bound_of(source, name, bounds), lower[name]);
    // Two dims that differ show a mix-up of the two.
    between[name] =
        std::min(std::midpoint(lower[name], upper[name]) + (std::ssize(between) % 2), upper[name]);
  }
  for (const Symbols& symbols : {upper, lower, between}) plan.push_back(tries_at(source, symbols));
  return plan;
}

const PlannedCall* find_untried_side(const ExportedProgram& source,
                                     std::span<const PlannedCall> wanted,
                                     std::span<const PlannedCall> made) {
  for (const auto& entry : source.symbols) {
    const std::string& name = entry.first;
    const std::int64_t example = entry.second.example;
    const auto side_of = [&](const PlannedCall& call) {
      return (call.symbols.empty() ? example : call.symbols.at(name)) <=> example;
    };
    for (const PlannedCall& call : wanted) {
      if (!std::ranges::contains(made, side_of(call), side_of)) return &call;
    }
  }
  return nullptr;
}

std::vector<std::int64_t> index_ranges(const ExportedProgram& source) {
  std::set<std::int64_t> sizes;
  for (const ModelTensor& tensor : source.graph.tensors) {
    if (source.graph.inputs.empty() || tensor.index > std::ranges::max(source.graph.inputs)) break;
    sizes.insert(tensor.sizes.begin(), tensor.sizes.end());
  }
  return {sizes.upper_bound(1), sizes.end()};
}

std::vector<Dims> sizes_of(const ExportedProgram& source, const PlannedCall& call) {
  std::vector<Dims> sizes;
  for (const std::int64_t input : source.graph.inputs) {
    sizes.push_back(source.graph.tensor_at(input)->sizes);
  }
  for (const DynamicDim& dim : source.dynamic_dims) {
    if (call.symbols.empty()) break;
    sizes[dim.input][dim.dim] =
        std::max<std::int64_t>((dim.factor * call.symbols.at(dim.symbol)) + dim.offset, 0);
  }
  return sizes;
}

std::vector<CallResult> inputs_of(const ExportedProgram& source, const PlannedCall& call,
                                  std::span<const CallResult> examples, std::uint64_t seed) {
  std::vector<CallResult> inputs;
  for (const Dims& sizes : sizes_of(source, call)) {
    Random random(seed, inputs.size());
    inputs.push_back(input_like(examples[inputs.size()], sizes, call, inputs.size(), random));
  }
  return inputs;
}

std::string label_of(const ExportedProgram& source, const PlannedCall& call) {
  if (call.values == InputValues::Example) return "on the example inputs";
  if (call.values == InputValues::Wide) return "on values of both signs, larger than the example's";
  if (call.values == InputValues::Indices) return "with the largest indices that PyTorch takes";
  if (call.symbols.empty()) return "on other values, in a call after the example's";
  return fmt::format("at the sizes {}", fmt::join(sizes_of(source, call), " and "));
}

}  // namespace layoutcheck
