#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "layoutcheck/model/program.h"

// What `torch.export.save` writes of a model (.pt2), without its weights and example inputs.

namespace layoutcheck {

/// A size that may change from call to call.
struct SizeSymbol {
  std::int64_t lower = 0;
  std::optional<std::int64_t> upper{};
  std::int64_t example = 0;
};

/// A dim of an input, whose size is `factor * symbol + offset`.
struct DynamicDim {
  std::size_t input = 0;  ///< Among the inputs that are tensors.
  std::size_t dim = 0;
  std::string symbol{};
  std::int64_t factor = 1;
  std::int64_t offset = 0;
};

struct ExportedProgram {
  /// Only the flow of tensors: a node's `args` are its tensor operands, and then a list of its
  /// tensor results. Sizes are the example's.
  Program graph;
  std::vector<std::string> value_names{};         ///< By value. A list has the name of its node.
  std::map<std::int64_t, std::string> buffers{};  ///< The module's name for each, by value.
  std::map<std::string, SizeSymbol> symbols{};
  std::vector<DynamicDim> dynamic_dims{};
  std::set<std::string> operators{};  ///< Such as `aten.flip.default`, in its branches too.

  /// The nodes of blocks under `torch.no_grad()`. Each has its block's name before its own.
  std::set<std::uint32_t> inlined{};
  bool takes_keywords = false;
  bool takes_dynamic_numbers = false;

  const std::string& name_of(const Instruction& node) const {
    return value_names[node.args.back()];
  }
  std::vector<const ModelTensor*> results_of(const Instruction& node) const {
    return graph.tensors_in(node.args.back());
  }
};

inline std::span<const std::int64_t> operands_of(const Instruction& node) {
  return std::span(node.args).first(node.args.size() - 1);
}

}  // namespace layoutcheck
