#include "layoutcheck/explain/sketch.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "layoutcheck/explain/loader.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kMostEdges = 16;

using Tensors = std::vector<const ModelTensor*>;

struct Flow {
  Tensors operands;
  Tensors results;
};

// By position among the instructions.
std::vector<Flow> flows_of(const Program& graph) {
  std::set<std::int64_t> seen(graph.inputs.begin(), graph.inputs.end());
  std::vector<Flow> flows;
  for (const Instruction& node : graph.instructions) {
    Flow& flow = flows.emplace_back();
    if (node.args.empty() || node.kind > InstructionKind::Move) continue;
    // A delegate does not say where its inputs end, so a tensor that is new is a result.
    const bool is_delegate = node.kind == InstructionKind::Delegate;
    if (!is_delegate) flow.results = graph.tensors_in(node.args.back());
    for (const std::int64_t value : node.args) {
      for (const ModelTensor* const tensor : graph.tensors_in(value)) {
        const bool is_new = seen.insert(tensor->index).second && !tensor->has_data();
        Tensors& side = is_delegate && is_new ? flow.results : flow.operands;
        if (!std::ranges::contains(flow.results, tensor) && !std::ranges::contains(side, tensor)) {
          side.push_back(tensor);
        }
      }
    }
  }
  return flows;
}

class Sketcher {
 public:
  explicit Sketcher(const Program& graph) : graph_(graph), flows_(flows_of(graph)) {}

  Sketch around(std::size_t wrong) && {
    const std::size_t middle = node_at(wrong);
    sketch_.nodes[middle].is_wrong = true;
    const std::vector<std::size_t> feeders = add_operands(wrong);
    for (const ModelTensor* const result : flows_[wrong].results) {
      for (std::size_t later = wrong + 1; later < flows_.size() && has_room(); ++later) {
        if (std::ranges::contains(flows_[later].operands, result)) {
          sketch_.edges.push_back({middle, node_at(later), tensor_text(*result)});
        }
      }
      if (graph_.outputs.contains(result->index) && has_room()) {
        sketch_.edges.push_back({middle, add_node("output"), tensor_text(*result)});
      }
    }
    for (const std::size_t feeder : feeders) add_operands(feeder);
    return std::move(sketch_);
  }

 private:
  bool has_room() const { return sketch_.edges.size() < kMostEdges; }

  std::size_t add_node(std::string label) {
    sketch_.nodes.push_back({std::move(label)});
    return sketch_.nodes.size() - 1;
  }

  std::size_t node_at(std::size_t position) {
    const Instruction& node = graph_.instructions[position];
    const auto [entry, is_new] = drawn_.try_emplace(position, sketch_.nodes.size());
    if (is_new) add_node(node.name.empty() ? "move" : node.name);
    return entry->second;
  }

  // Returns the positions of the nodes that it had to add.
  std::vector<std::size_t> add_operands(std::size_t position) {
    std::vector<std::size_t> added;
    for (const ModelTensor* const operand : flows_[position].operands) {
      if (!has_room()) break;
      std::size_t after = position;
      while (after > 0 && !std::ranges::contains(flows_[after - 1].results, operand)) --after;
      if (after > 0 && !drawn_.contains(after - 1)) added.push_back(after - 1);
      const auto input = std::ranges::find(graph_.inputs, operand->index) - graph_.inputs.begin();
      const std::size_t from = after > 0 ? node_at(after - 1)
                               : input < std::ssize(graph_.inputs)
                                   ? add_node(fmt::format("input {}", input))
                                   : add_node("weight or buffer");
      sketch_.edges.push_back({from, node_at(position), tensor_text(*operand)});
    }
    return added;
  }

  const Program& graph_;
  std::vector<Flow> flows_;
  Sketch sketch_;
  std::map<std::size_t, std::size_t> drawn_;  // By position among the instructions.
};

}  // namespace

Sketch sketch_around(const Program& graph, const Instruction& wrong) {
  return Sketcher(graph).around(&wrong - graph.instructions.data());
}

}  // namespace layoutcheck
