#include "fuzz/source/variant.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fuzz/models/advice.h"

namespace layoutcheck {
namespace {

bool quantizes(const Instruction& node) {
  const std::string name = bare_name(node.name);
  return name.starts_with("quantize_") || name.starts_with("choose_qparams");
}

// By node: whether its result is of use only inside a quantized operator.
std::vector<bool> find_fused(const ExportedProgram& source) {
  const std::vector<Instruction>& nodes = source.graph.instructions;
  std::vector<bool> fused(nodes.size());
  std::set<std::int64_t> to_be_quantized;
  for (const Instruction& node : std::views::reverse(nodes)) {
    const auto results = source.results_of(node);
    fused[node.index] =
        quantizes(node) || (results.size() == 1 && to_be_quantized.contains(results[0]->index));
    const std::string name = bare_name(node.name);
    const bool is_activation = name == "relu" || name == "hardtanh" || name == "relu6";
    if (quantizes(node) || (is_activation && fused[node.index])) {
      for (const std::int64_t operand : operands_of(node)) to_be_quantized.insert(operand);
    }
  }
  return fused;
}

// JSON's text is also Python's.
std::string python_text(const std::string& text) { return dump(text); }

std::string lines_that_clone(const ExportedProgram& source, const Instruction& node) {
  return fmt::format(
      "(node,) = (n for n in exported.graph.nodes if n.name == {})\n"
      "for x in [x for x in node.all_input_nodes if torch.is_tensor(x.meta[\"val\"])]:\n"
      "    with exported.graph.inserting_before(node):\n"
      "        order = {{\"memory_format\": torch.contiguous_format}}\n"
      "        copy = exported.graph.call_function(torch.ops.aten.clone.default, (x,), order)\n"
      "    copy.meta = x.meta | {{\"val\": x.meta[\"val\"].clone(**order)}}\n"
      "    node.replace_input_with(x, copy)\n"
      "exported.graph_module.recompile()",
      python_text(source.name_of(node)));
}

std::string lines_for_row_major(const ExportedProgram& source) {
  const std::string_view inputs = source.takes_keywords ? "inputs, keyword_inputs" : "inputs";
  return fmt::format(
      "from torch.utils._pytree import tree_leaves\n"
      "for x in tree_leaves([{}, [vars(module) for module in model.modules()]]):\n"
      "    if torch.is_tensor(x):\n"
      "        x.data = x.data{}",
      inputs, kClone);
}

std::vector<std::string> lines_of(const ExportedProgram& source, const Remedies& remedies) {
  std::vector<std::string> lines;
  lines.reserve(remedies.cloned.size() + 2);
  for (const Instruction* const node : remedies.cloned) {
    lines.push_back(lines_that_clone(source, *node));
  }
  if (!remedies.left_out.empty()) lines.push_back(partitioner_without(remedies.left_out));
  if (!remedies.saved_buffers.empty()) {
    lines.push_back(fmt::format(
        "from executorch.exir import ExecutorchBackendConfig\n"
        "from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass\n"
        "config = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([{}])])",
        fmt::join(remedies.saved_buffers | std::views::transform(python_text), ", ")));
  }
  return lines;
}

}  // namespace

bool is_conversion(const Instruction& node) {
  return quantizes(node) || bare_name(node.name).starts_with("dequantize_");
}

std::vector<bool> find_varying(const ExportedProgram& source,
                               const std::set<std::string>& buffers) {
  std::vector<bool> varying(source.graph.values.size());
  std::vector<std::int64_t> made_from(varying.size(), -1);
  for (const std::int64_t input : source.graph.inputs) varying[input] = true;
  for (const auto& [value, name] : source.buffers) varying[value] = buffers.contains(name);
  for (const Instruction& node : source.graph.instructions) {
    const auto operands = operands_of(node);
    for (const ModelTensor* const result : source.results_of(node)) {
      if (!operands.empty()) made_from[result->index] = operands.front();
    }
    if (std::ranges::none_of(operands, [&](std::int64_t value) { return varying[value]; })) {
      continue;
    }
    for (const ModelTensor* const result : source.results_of(node)) varying[result->index] = true;
    if (!node.name.contains("_.")) continue;
    // It writes in place, perhaps through a view of a tensor that was made from constants.
    for (std::int64_t value = operands.front(); value >= 0 && !varying[value];
         value = made_from[value]) {
      varying[value] = true;
    }
  }
  return varying;
}

std::vector<Cut> cuts_of(const ExportedProgram& source, const std::vector<bool>& varying) {
  const std::vector<Instruction>& nodes = source.graph.instructions;
  std::vector<std::size_t> last_use(varying.size());
  for (const Instruction& node : nodes) {
    for (const std::int64_t operand : operands_of(node)) last_use[operand] = node.index;
  }
  for (const std::int64_t output : source.graph.outputs) last_use[output] = nodes.size();

  const std::vector<bool> fused = find_fused(source);
  std::vector<Cut> cuts;
  std::set<std::int64_t> live;
  bool has_computed = false;  // Since the last cut.
  for (const Instruction& node : nodes) {
    const auto results = source.results_of(node);
    const bool varies = !results.empty() && varying[results[0]->index];
    for (const ModelTensor* const result : results) {
      if (varies && !quantizes(node)) live.insert(result->index);
    }
    std::erase_if(live, [&](std::int64_t value) { return last_use[value] <= node.index; });
    has_computed |= varies && !is_conversion(node);
    if (!varies || !has_computed || fused[node.index] || live.empty()) continue;
    has_computed = false;
    Cut& cut = cuts.emplace_back(node.index, source.value_names[results.back()->index]);
    for (const std::int64_t value : live) cut.outputs.push_back(source.value_names[value]);
  }
  if (has_computed || cuts.empty()) cuts.push_back({nodes.empty() ? 0 : nodes.size() - 1});
  cuts.back() = {cuts.back().node};
  return cuts;
}

Json json_of(const ExportedProgram& source, const Variant& variant) {
  return {{"last", variant.cut.last},
          {"outputs", variant.cut.outputs},
          {"row_major", variant.remedies.row_major},
          {"code", fmt::format("{}", fmt::join(lines_of(source, variant.remedies), "\n"))}};
}

ModelFix fix_of(const ExportedProgram& source, const Remedies& remedies, const Remedies& own) {
  std::vector<std::string> advice;
  Remedies shown = remedies;
  if (remedies.left_out == own.left_out) shown.left_out.clear();
  if (remedies.saved_buffers == own.saved_buffers) shown.saved_buffers.clear();
  // The user's own graph has no node of such a name.
  std::erase_if(shown.cloned,
                [&](const Instruction* node) { return source.inlined.contains(node->index); });
  std::vector<std::string> lines = lines_of(source, shown);
  if (remedies.row_major) {
    advice.emplace_back(
        "export row-major, with these lines before torch.export.export. The app then passes "
        "row-major inputs");
    lines.insert(lines.begin(), lines_for_row_major(source));
  }
  for (const Instruction* const node : remedies.cloned) {
    advice.push_back(fmt::format(
        "call {} on what {} gets, in the model{}", kClone, bare_name(node->name),
        shown.cloned.contains(node) ? " or with these lines after torch.export.export" : ""));
  }
  if (!shown.left_out.empty()) {
    advice.emplace_back(
        "keep that operator off the delegate, by passing partitioner=[partitioner] to "
        "to_edge_transform_and_lower");
  }
  if (!shown.saved_buffers.empty()) {
    advice.emplace_back("save the buffer's initial value, by passing config to to_executorch");
  }
  return {fmt::format("{}", fmt::join(advice, "; and ")),
          fmt::format("{}", fmt::join(lines, "\n"))};
}

}  // namespace layoutcheck
