#include "fuzz/source/provenance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "fuzz/generate/random.h"
#include "fuzz/models/method_facts.h"
#include "fuzz/models/model_result.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/words.h"
#include "layoutcheck/formats/xnnpack_reader.h"

namespace layoutcheck {
namespace {

bool has_sizes_of(const ModelTensor& tensor, const ModelTensor& example) {
  return tensor.dtype == example.dtype && tensor.sizes.size() == example.sizes.size() &&
         (is_dynamic(&example) || is_dynamic(&tensor) || tensor.sizes == example.sizes);
}

// The order of dims of size 1 says nothing, and neither does that of a broadcast example.
bool is_input_for(const ModelTensor& input, const ModelTensor& example) {
  const auto matters = std::views::filter([&](std::int64_t dim) {
    return dim >= std::ssize(example.sizes) || (example.sizes[dim] > 1 && example.strides[dim] > 0);
  });
  return has_sizes_of(input, example) && is_dynamic(&input) == is_dynamic(&example) &&
         std::ranges::equal(example.sizes, input.sizes, std::less_equal()) &&
         std::ranges::equal(input.dim_order | matters, example.dim_order | matters);
}

std::string contrast(std::string_view role, std::size_t position, const ModelTensor& own,
                     const ModelTensor& sources) {
  const auto text = [](const ModelTensor& tensor) {
    return (is_dynamic(&tensor) ? "dynamic " : "") + tensor_text(tensor);
  };
  return fmt::format("{} {} is {} in the .pte, and {} in the source", role, position, text(own),
                     text(sources));
}

// Zeros may be padding, and a few bytes may be a number that the exporter made.
std::optional<std::uint64_t> hash_of_weight(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kFewestBytes = 9;
  std::array<std::uint64_t, 256> counts{};
  for (const std::uint8_t byte : bytes) ++counts[byte];
  if (bytes.size() - counts[0] < kFewestBytes) return std::nullopt;
  std::uint64_t hash = 0;
  for (const std::uint64_t count : counts | std::views::drop(1)) hash = Random(hash, count).bits();
  return hash;
}

}  // namespace

std::optional<std::string> find_other_signature(const Program& method,
                                                const ExportedProgram& source) {
  const auto inputs = tensors_among(method, method.inputs);
  const auto examples = tensors_among(source.graph, source.graph.inputs);
  if (inputs.size() != examples.size()) {
    return fmt::format("the .pte takes {}, and the source {}", counted(inputs.size(), "tensor"),
                       examples.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_input_for(*inputs[i], *examples[i])) {
      return contrast("input", i, *inputs[i], *examples[i]);
    }
  }
  for (const DynamicDim& dim : source.dynamic_dims) {
    const auto upper = source.symbols.at(dim.symbol).upper;
    const std::int64_t bound = inputs[dim.input]->sizes[dim.dim];
    if (upper && bound < (dim.factor * *upper) + dim.offset) {
      return fmt::format("dim {} of input {} is at most {} in the .pte, and {} in the source",
                         dim.dim, dim.input, bound, (dim.factor * *upper) + dim.offset);
    }
  }
  // An input that the model writes is returned first.
  const auto outputs = tensors_among(method, method.outputs);
  const auto results = tensors_among(source.graph, source.graph.outputs);
  if (outputs.size() < results.size() || outputs.size() > results.size() + inputs.size()) {
    return fmt::format("the .pte returns {}, and the source {}", counted(outputs.size(), "tensor"),
                       results.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const ModelTensor& output = *outputs[outputs.size() - results.size() + i];
    if (!has_sizes_of(output, *results[i])) return contrast("output", i, output, *results[i]);
  }
  return std::nullopt;
}

void Ingredients::add(const Program& method) {
  const auto add_weight = [&](std::span<const std::uint8_t> bytes) {
    if (const auto hash = hash_of_weight(bytes)) weights.insert(*hash);
  };
  for (const ModelTensor& tensor : method.tensors) add_weight(tensor.bytes);
  for (const Instruction& instruction : method.instructions) {
    if (instruction.name.starts_with("aten::")) operators.insert(bare_name(instruction.name));
    const auto graph = read_xnnpack_graph(method, instruction);
    if (!graph) continue;
    for (const XnnpackValue& value : graph->values) add_weight(value.bytes);
    for (const XnnpackNode& node : graph->nodes) operators.emplace(node.name);
  }
  // These come and go with the layouts and the partitioning.
  for (const char* const name : {"permute", "reshape", "view", "clone", "convert", "copy"}) {
    operators.erase(name);
  }
}

std::optional<std::string> find_foreign(const Program& method, const Ingredients& known,
                                        bool of_weights) {
  Ingredients own;
  own.add(method);
  const auto foreign = std::ranges::count_if(
      own.weights, [&](std::uint64_t weight) { return !known.weights.contains(weight); });
  if (foreign > 0) {
    return fmt::format(
        "the .pte has {} that no export of the source has. If the model was trained, quantized or "
        "changed by a pass "
        "after it was saved, save it again",
        counted(foreign, "weight"));
  }
  for (const std::string& name : own.operators) {
    if (!of_weights && !known.operators.contains(name)) {
      return fmt::format("the .pte calls {}, and no export of the source does", quote(name));
    }
  }
  return std::nullopt;
}

}  // namespace layoutcheck
