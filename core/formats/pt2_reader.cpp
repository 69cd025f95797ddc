#include "layoutcheck/formats/pt2_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/size_expression.h"
#include "layoutcheck/formats/stack_trace.h"

namespace layoutcheck {
namespace {

// A graph has thousands of keys in one object, which the project's ordered type searches one by
// one.
using Tree = nlohmann::json;

constexpr std::int64_t kLargestSize = std::int64_t{1} << 31U;

const std::string& text_in(const Tree& value) { return value.get_ref<const std::string&>(); }

// Calls `visit(key, value)` for each member at any depth that `visit` has not returned true above.
void walk_members(const Tree& root, const auto& visit) {
  for (std::vector pending{&root}; !pending.empty();) {
    const Tree& tree = *pending.back();
    pending.pop_back();
    if (!tree.is_structured()) continue;
    const auto first = std::ssize(pending);
    for (auto member = tree.begin(); member != tree.end(); ++member) {
      if (tree.is_array() || !visit(member.key(), *member)) pending.push_back(&*member);
    }
    std::reverse(pending.begin() + first, pending.end());
  }
}

// PyTorch writes names into Python code, and evaluates expressions as Python.
void refuse_code(const Tree& root) {
  const auto is_name = [](unsigned char letter) {
    return letter >= 0x80 || letter == '_' || letter == '.' || std::isalnum(letter) != 0;
  };
  walk_members(root, [&](const std::string& key, const Tree& value) {
    if (!value.is_string()) return false;
    const bool holds_name = key == "name" || key == "target" || key == "as_name";
    if ((key == "expr_str" && !is_plain_expression(text_in(value))) ||
        (holds_name && !std::ranges::all_of(text_in(value), is_name))) {
      throw InputError(fmt::format("its graph holds {}, which PyTorch would run as code",
                                   quote(text_in(value))));
    }
    return false;
  });
}

ScalarType dtype_numbered(std::int64_t number) {
  using enum ScalarType;
  if (number >= 1 && number <= 12) return static_cast<ScalarType>(number - 1);
  static const std::map<std::int64_t, ScalarType> kLater{
      {13, BFloat16},    {28, UInt16},          {29, Float8_e4m3fn},
      {30, Float8_e5m2}, {31, Float8_e4m3fnuz}, {32, Float8_e5m2fnuz},
      {33, Bits8},       {34, UInt32},          {35, UInt64}};
  const auto found = kLater.find(number);
  if (found == kLater.end()) throw InputError(fmt::format("it has the unknown dtype {}", number));
  return found->second;
}

// A size that depends on the data has no example, and counts as 0.
std::int64_t example_of(const Tree& size) {
  const Tree& holder = size.contains("as_expr") ? size.at("as_expr").at("hint") : size;
  return holder.is_null() ? 0 : holder.at("as_int").get<std::int64_t>();
}

// Each entry is "key,path,class". The last is the module that made the call.
std::string innermost_module(std::string_view stack) {
  stack.remove_prefix(stack.rfind(';') + 1);
  stack.remove_prefix(stack.find(',') + 1);
  const std::string_view path = stack.substr(0, stack.find(','));
  const std::string_view type = stack.substr(stack.find_last_of(".,") + 1);
  return path.empty() ? std::string(type) : fmt::format("{} ({})", path, type);
}

class GraphReader {
 public:
  explicit GraphReader(const Tree& root)
      : root_(root), graph_(&root.at("graph_module").at("graph")) {}

  ExportedProgram read() && {
    const Tree& module = root_.at("graph_module");
    for (const Tree& spec : module.at("signature").at("input_specs")) read_input(spec);
    for (const Tree& node : module.at("graph").at("nodes")) read_node(node);
    for (const Tree& spec : module.at("signature").at("output_specs")) {
      if (!spec.contains("user_output")) continue;
      const Tree& output = spec.at("user_output").at("arg");
      if (output.contains("as_tensor")) {
        read_.graph.outputs.push_back(value_named(text_in(output.at("as_tensor").at("name"))));
      } else if (!output.contains("as_none")) {
        read_.value_names.emplace_back();
        read_.graph.outputs.push_back(read_.graph.add(ModelValue{}));
      }
    }
    const Tree& call = module.at("module_call_graph").at(0).at("signature");
    const Tree arguments = Tree::parse(text_in(call.at("in_spec")));
    read_.takes_keywords = !arguments.at(1).at("children_spec").at(1).at("children_spec").empty();
    walk_members(module, [&](const std::string& key, const Tree& value) {
      constexpr std::string_view kPrefix = "torch.ops.";
      if (key == "target" && value.is_string() && text_in(value).starts_with(kPrefix)) {
        read_.operators.insert(text_in(value).substr(kPrefix.size()));
      }
      return false;
    });
    return std::move(read_);
  }

 private:
  // The graph of a branch has names of its own.
  static std::vector<std::string> tensors_named_in(const Tree& arguments) {
    std::vector<std::string> found;
    walk_members(arguments, [&](const std::string& key, const Tree& value) {
      if (key != "as_tensor" && key != "as_tensors") return key == "as_graph";
      if (value.is_object()) found.push_back(text_in(value.at("name")));
      for (std::size_t i = 0; value.is_array() && i < value.size(); ++i) {
        found.push_back(text_in(value[i].at("name")));
      }
      return true;
    });
    return found;
  }

  std::int64_t value_named(const std::string& name) const {
    const auto found = values_.find(prefix_ + name);
    if (found == values_.end()) throw InputError("its graph lacks the value " + quote(name));
    return found->second;
  }

  std::int64_t add_tensor(const std::string& name) {
    const Tree& facts = graph_->at("tensor_values").at(name);
    ModelTensor tensor{.dtype = dtype_numbered(facts.at("dtype").get<std::int64_t>())};
    const Tree& sizes = facts.at("sizes");
    if (values_.contains(prefix_ + name) || sizes.size() > kMaxListLength) {
      throw InputError(fmt::format("its graph makes {} twice, or with too many dims", quote(name)));
    }
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      tensor.sizes.push_back(example_of(sizes.at(dim)));
      tensor.strides.push_back(example_of(facts.at("strides").at(dim)));
      if (sizes.at(dim).contains("as_expr")) tensor.dynamism = Dynamism::Bound;
    }
    tensor.dim_order = Dims::iota(sizes.size());
    std::ranges::stable_sort(tensor.dim_order, std::greater(),
                             [&](std::int64_t dim) { return tensor.strides[dim]; });
    read_.value_names.push_back(prefix_ + name);
    return values_[prefix_ + name] = read_.graph.add(std::move(tensor));
  }

  void read_dynamic_dim(std::size_t dim, const Tree& size) {
    const std::string& text = text_in(size.at("as_expr").at("expr_str"));
    const auto line = parse_linear_size(text);
    if (!line) throw InputError("an input has a size that is not linear: " + quote(text));
    read_.dynamic_dims.push_back(
        {read_.graph.inputs.size(), dim, line->symbol, line->factor, line->offset});
    SizeSymbol& symbol = read_.symbols[line->symbol];
    const auto held = [](std::int64_t bound) { return std::clamp(bound, {}, kLargestSize); };
    symbol.example = (held(example_of(size)) - line->offset) / line->factor;
    const Tree& ranges = root_.at("range_constraints");
    if (!ranges.contains(line->symbol)) return;
    const Tree& lower = ranges.at(line->symbol).at("min_val");
    const Tree& upper = ranges.at(line->symbol).at("max_val");
    if (!lower.is_null()) symbol.lower = held(lower.get<std::int64_t>());
    if (!upper.is_null() && upper.get<std::int64_t>() < kLargestSize) {
      symbol.upper = held(upper.get<std::int64_t>());
    }
  }

  void read_input(const Tree& spec) {
    for (const char* const kind : {"parameter", "buffer", "tensor_constant"}) {
      if (!spec.contains(kind)) continue;
      const std::int64_t value = add_tensor(text_in(spec.at(kind).at("arg").at("name")));
      if (spec.contains("buffer")) read_.buffers[value] = text_in(spec.at(kind).at("buffer_name"));
    }
    if (!spec.contains("user_input")) return;
    read_.takes_dynamic_numbers |= spec.at("user_input").at("arg").contains("as_sym_int");
    for (const std::string& name : tensors_named_in(spec)) {
      const Tree& sizes = graph_->at("tensor_values").at(name).at("sizes");
      for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
        if (sizes.at(dim).contains("as_expr")) read_dynamic_dim(dim, sizes.at(dim));
      }
      read_.graph.inputs.push_back(add_tensor(name));
    }
  }

  // A whole `forward` may be under `torch.no_grad()`, which means nothing to inference.
  void read_block(const Tree& node) {
    constexpr std::size_t kLongestPrefix = 200;
    const Tree& block = node.at("inputs").at(1).at("arg").at("as_graph");
    const Tree& inner = block.at("graph");
    const std::string inner_prefix = prefix_ + text_in(block.at("name")) + "_";
    if (inner_prefix.size() > kLongestPrefix) throw InputError("its blocks are nested too deeply");
    const auto pass = [&](const Tree& from, const Tree& to, const std::string& to_prefix) {
      const std::vector<std::string> sources = tensors_named_in(from);
      const std::vector<std::string> names = tensors_named_in(to);
      if (sources.size() != names.size()) throw InputError("a block of its graph is damaged");
      for (std::size_t i = 0; i < names.size(); ++i) {
        values_[to_prefix + names[i]] = value_named(sources[i]);
      }
    };
    pass(node.at("inputs"), inner.at("inputs"), inner_prefix);
    const Tree* const outer = std::exchange(graph_, &inner);
    const std::string outer_prefix = std::exchange(prefix_, inner_prefix);
    for (const Tree& each : inner.at("nodes")) read_node(each);
    pass(inner.at("outputs"), node.at("outputs"), outer_prefix);
    graph_ = outer;
    prefix_ = outer_prefix;
  }

  void read_node(const Tree& node) {
    if (node.at("target") == "torch.ops.higher_order.wrap_with_set_grad_enabled") {
      return read_block(node);
    }
    Instruction read{.index = static_cast<std::uint32_t>(read_.graph.instructions.size()),
                     .name = text_in(node.at("target"))};
    // "torch.ops.aten.flip.default" is "aten::flip.default".
    if (constexpr std::string_view kPrefix = "torch.ops."; read.name.starts_with(kPrefix)) {
      read.name.erase(0, kPrefix.size());
      read.name.replace(std::min(read.name.find('.'), read.name.size()), 1, "::");
    }
    for (const std::string& name : tensors_named_in(node.at("inputs"))) {
      read.args.push_back(value_named(name));
    }
    std::vector<std::int64_t> results;
    for (const std::string& name : tensors_named_in(node.at("outputs"))) {
      results.push_back(add_tensor(name));
    }
    // An older file does not name its nodes, and a node of one result has that result's name.
    read_.value_names.push_back(node.contains("name") && node.at("name").is_string()
                                    ? prefix_ + text_in(node.at("name"))
                                : results.empty() ? ""
                                                  : read_.value_names[results.front()]);
    read.args.push_back(read_.graph.add(ModelValue{{}, std::move(results)}));
    const Tree& notes = node.at("metadata");
    read.source = users_frame(notes.value("stack_trace", ""));
    read.source.module = innermost_module(notes.value("nn_module_stack", ""));
    if (!prefix_.empty()) read_.inlined.insert(read.index);
    read_.graph.instructions.push_back(std::move(read));
  }

  const Tree& root_;
  const Tree* graph_;   // The one whose nodes are being read.
  std::string prefix_;  // Of the names in that graph.
  std::map<std::string, std::int64_t> values_;
  ExportedProgram read_{{.name = "forward"}};
};

void check_records(std::span<const std::string> records) {
  for (const std::string& record : records) {
    if (record.starts_with("data/aotinductor/")) {
      throw InputError("it holds AOTInductor's compiled code, which is not loaded");
    }
    if (record.starts_with("models/") && record != kGraphRecord) {
      throw InputError("it holds several programs: save one with torch.export.save");
    }
  }
  if (!std::ranges::contains(records, kGraphRecord)) {
    throw InputError("it holds no exported program: save one with torch.export.save");
  }
}

}  // namespace

std::expected<ExportedProgram, std::string> parse_exported_program(
    std::span<const std::string> records, std::string_view graph, std::string_view constants) try {
  check_records(records);
  if (!constants.empty()) {
    const Tree list = Tree::parse(constants);
    for (const Tree& entry : list.at("config")) {
      if (text_in(entry.at("path_name")).starts_with("tensor_")) continue;
      throw InputError("its constants hold more than tensors, and loading them could run any code");
    }
  }
  const Tree root = Tree::parse(graph);
  refuse_code(root);
  return GraphReader(root).read();
} catch (const InputError& error) {
  return std::unexpected(error.what());
} catch (const Tree::exception& error) {
  return std::unexpected("its graph is damaged: " + quote(error.what()));
}

}  // namespace layoutcheck
