#include "fuzz/kinds/programs/script.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/kinds/python_text.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/program_memory.h"
#include "fuzz/operators/strides.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {
namespace {

using Lines = std::vector<std::string>;
using Inputs = std::span<const ProgramInput>;

std::string indented(const Lines& lines, std::size_t depth) {
  std::string text;
  for (const std::string& line : lines) text += std::string(4 * depth, ' ') + line + '\n';
  return text;
}

Lines names_of(const ProgramCase& program, const auto& values) {
  Lines names;
  for (const std::int64_t value : values) names.push_back(value_name(program, value));
  return names;
}

std::vector<std::int64_t> inputs_if(const ProgramCase& program, const auto& is_wanted) {
  std::vector<std::int64_t> inputs;
  std::ranges::copy_if(Dims::iota(program.inputs.size()), std::back_inserter(inputs), is_wanted);
  return inputs;
}

Lines argument_names(const ProgramCase& program, Backend backend) {
  return names_of(program, inputs_if(program, [&](std::int64_t input) {
                    return !is_exporter(backend) ||
                           program.inputs[input].role == InputRole::Argument;
                  }));
}

// Autograd refuses to write a leaf, or a view that shares its memory.
Lines gradient_names(const ProgramCase& program) {
  const std::vector<std::int64_t> roots = roots_of(program);
  return names_of(program, inputs_if(program, [&](std::int64_t input) {
                    const bool is_alone =
                        std::count(roots.begin(), roots.begin() + std::ssize(program.inputs),
                                   roots[input]) == 1;
                    return program.backward && is_floating(program.inputs[input].tensor.dtype) &&
                           is_alone && !is_written(program, input);
                  }));
}

// Such an input is made as a plain tensor, and any other as a view of a vector.
bool fills_its_memory(Inputs inputs, std::size_t input) {
  const CallTensor& tensor = inputs[input].tensor;
  return layout_kind(tensor) <= LayoutKind::Size1Order && tensor.storage_offset == 0 &&
         !inputs[input].shares && memory_length(inputs, input) == rough_numel(tensor.sizes);
}

std::string memory_name(const ProgramCase& program, Inputs inputs, std::size_t input) {
  const std::size_t owner = owner_of(inputs, input);
  return fills_its_memory(inputs, owner) ? value_name(program, static_cast<std::int64_t>(owner))
                                         : fmt::format("memory{}", owner);
}

std::string dtype_argument(ScalarType dtype) {
  return dtype == ScalarType::Float ? "" : fmt::format(", dtype=torch.{}", dtype);
}

std::string literal(const CallResult& tensor) {
  return fmt::format("torch.tensor({}{})", python_list(tensor), dtype_argument(tensor.dtype));
}

std::string input_expression(const ProgramCase& program, Inputs inputs, std::size_t input) {
  const CallTensor& tensor = inputs[input].tensor;
  const Dims strides = strides_of(tensor);
  if (fills_its_memory(inputs, input)) {
    std::string empty = fmt::format("torch.empty_strided({}, {}{})", tensor.sizes, strides,
                                    dtype_argument(tensor.dtype));
    if (tensor.sizes.contains(0)) return empty;
    const std::string values = literal(
        read_result(memory_of(inputs, input).data.data(), tensor.sizes, strides, tensor.dtype));
    return layout_kind(tensor) == LayoutKind::RowMajor ? values
                                                       : fmt::format("{}.copy_({})", empty, values);
  }
  const std::size_t owner = owner_of(inputs, input);
  const CallTensor& other = inputs[owner].tensor;
  if (owner != input && other.sizes == tensor.sizes && strides_of(other) == strides &&
      other.storage_offset == tensor.storage_offset) {
    return value_name(program, static_cast<std::int64_t>(owner));
  }
  return fmt::format("{}.as_strided({}, {}{})", memory_name(program, inputs, input), tensor.sizes,
                     strides,
                     tensor.storage_offset == 0 ? "" : fmt::format(", {}", tensor.storage_offset));
}

Lines input_lines(const ProgramCase& program, Inputs inputs) {
  Lines lines;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].shares && !fills_its_memory(inputs, i)) {
      lines.push_back(
          fmt::format("{} = {}", memory_name(program, inputs, i), literal(memory_of(inputs, i))));
    }
    lines.push_back(fmt::format("{} = {}", value_name(program, static_cast<std::int64_t>(i)),
                                input_expression(program, inputs, i)));
  }
  return lines;
}

Lines memory_names(const ProgramCase& program, Inputs inputs) {
  Lines names;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].shares) names.push_back(memory_name(program, inputs, i));
  }
  return names;
}

// `prefix` goes before the name of a weight or a buffer.
Lines lines_of_nodes(const ProgramCase& program, std::string_view prefix) {
  const auto name_of_value = [&](std::int64_t value) {
    const std::string name = value_name(program, value);
    return name.starts_with('w') ? std::string(prefix) + name : name;
  };
  Lines lines;
  for (std::int64_t value = std::ssize(program.inputs); const ProgramNode& node : program.nodes) {
    const Operator& op = operator_of(node);
    const std::string call = python_call(
        op, node.args, [&](TensorId id) { return name_of_value(std::to_underlying(id)); });
    lines.push_back(fmt::format("{} = {}{}", value_name(program, value++), call,
                                op.schema.returns_several ? fmt::format("[{}]", node.result) : ""));
  }
  lines.push_back(fmt::format(
      "return [{}]", fmt::join(program.outputs | std::views::transform(name_of_value), ", ")));
  return lines;
}

std::string call_function(const ProgramCase& program, std::size_t call, std::string_view name) {
  const Inputs inputs = program.inputs_of(call);
  Lines lines = input_lines(program, inputs);
  const Lines leaves = gradient_names(program);
  Lines arguments = argument_names(program, Backend::Inductor);
  for (std::string& argument : arguments) {
    if (std::ranges::contains(leaves, argument)) argument += ".requires_grad_()";
  }
  std::string results = fmt::format("*f({})", fmt::join(arguments, ", "));
  if (!leaves.empty()) {
    lines.push_back("outputs = " + results.substr(1));
    lines.emplace_back("loss = sum(y.square().sum() for y in outputs if y.requires_grad)");
    results = fmt::format("*outputs, *torch.autograd.grad(loss, [{}], materialize_grads=True)",
                          fmt::join(leaves, ", "));
  }
  lines.push_back(
      fmt::format("return [{}, {}]", results, fmt::join(memory_names(program, inputs), ", ")));
  return fmt::format("\ndef {}(f):\n{}", name, indented(lines, 1));
}

Script compiled_script(const ProgramCase& program, Backend backend) {
  Script script;
  std::string code =
      fmt::format("\ndef f({}):\n{}", fmt::join(argument_names(program, backend), ", "),
                  indented(lines_of_nodes(program, ""), 1));
  for (std::size_t call = 0; call < program.count_calls(); ++call) {
    const std::string name = call == 0 ? "call" : "second_call";
    code += call_function(program, call, name);
    script.comparisons.push_back({name + "(compiled)", name + "(f)"});
  }
  script.steps = {{Stage::Import, "import torch\naten = torch.ops.aten\n"},
                  {Stage::Eager, code},
                  {Stage::Compile,
                   fmt::format("\ncompiled = torch.compile(f, backend=\"{}\", fullgraph=True)\n",
                               compiler_name(backend))}};
  return script;
}

std::string model_class(const ProgramCase& program) {
  Lines members;
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const ProgramInput& input = program.inputs[i];
    if (input.role == InputRole::Argument) continue;
    const bool is_parameter = input.role == InputRole::Weight && is_floating(input.tensor.dtype);
    members.push_back(fmt::format("self.w{} = torch.nn.{}({})", i,
                                  is_parameter ? "Parameter" : "Buffer",
                                  input_expression(program, program.inputs, i)));
  }
  return fmt::format("\nclass Model(torch.nn.Module):\n{}    def forward(self, {}):\n{}",
                     members.empty()
                         ? ""
                         : fmt::format("    def __init__(self):\n        super().__init__()\n{}\n",
                                       indented(members, 2)),
                     fmt::join(argument_names(program, Backend::ExecuTorch), ", "),
                     indented(lines_of_nodes(program, "self."), 2));
}

std::string argument_tuple(const ProgramCase& program, Inputs inputs) {
  Lines entries;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].role == InputRole::Argument) {
      entries.push_back(input_expression(program, inputs, i) + ",");
    }
  }
  return entries.size() == 1 ? "(" + entries[0] + ")" : "(\n" + indented(entries, 1) + ")";
}

std::string dynamic_shapes(const ProgramCase& program) {
  Lines shapes;
  for (const auto& [first, second] : std::views::zip(program.inputs, program.second_call)) {
    Lines dims;
    for (std::size_t dim = 0; dim < first.tensor.sizes.size(); ++dim) {
      const auto [least, most] = std::minmax({first.tensor.sizes[dim], second.tensor.sizes[dim]});
      if (least < most) dims.push_back(fmt::format("{}: torch.export.Dim.AUTO(max={})", dim, most));
    }
    if (first.role == InputRole::Argument) {
      shapes.push_back(fmt::format("{{{}}}", fmt::join(dims, ", ")));
    }
  }
  return shapes.empty() ? "" : fmt::format(", dynamic_shapes=[{}]", fmt::join(shapes, ", "));
}

Script exported_script(const ProgramCase& program, Backend backend) {
  const bool delegates = backend == Backend::Xnnpack;
  std::string imports =
      "import torch\nfrom executorch.exir import to_edge_transform_and_lower\nfrom "
      "executorch.runtime import Runtime\n";
  if (delegates) {
    imports +=
        "from executorch.backends.xnnpack.partition.xnnpack_partitioner import "
        "XnnpackPartitioner\n";
  }
  Script script{.comparisons = {{"method.execute(inputs)", "model(*inputs)"}}};
  std::string definitions = fmt::format("{}\nmodel = Model()\ninputs = {}\n", model_class(program),
                                        argument_tuple(program, program.inputs));
  const std::string exported =
      fmt::format("torch.export.export(model, inputs{})", dynamic_shapes(program));
  std::string lowering;
  if (program.quantize) {
    imports +=
        "import executorch.kernels.quantized\n"
        "from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq\n"
        "from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e\n";
    lowering = fmt::format(
        "quantizer = xq.XNNPACKQuantizer().set_global(xq.get_symmetric_quantization_config())\n"
        "model = prepare_pt2e({}.module(), quantizer)\nmodel(*inputs)\nmodel = "
        "convert_pt2e(model)\n",
        exported);
  }
  lowering += fmt::format("exported = {}\n", exported);
  if (!program.second_call.empty()) {
    definitions +=
        fmt::format("second_inputs = {}\n", argument_tuple(program, program.second_call));
    lowering += "exported.module()(*second_inputs)  # The export's guards allow these sizes.\n";
    script.comparisons.push_back({"method.execute(second_inputs)", "model(*second_inputs)"});
  }
  lowering += fmt::format("pte = to_edge_transform_and_lower(exported{}).to_executorch().buffer\n",
                          delegates ? ", partitioner=[XnnpackPartitioner()]" : "");
  script.steps = {
      {Stage::Import, imports + "aten = torch.ops.aten\n"},
      {Stage::Eager, definitions},
      {Stage::Export, lowering},
      {Stage::Load, "method = Runtime.get().load_program(pte).load_method(\"forward\")\n"}};
  return script;
}

Script fake_script(const ProgramCase& program) {
  const ProgramNode& node = program.nodes[0];
  const std::string arguments =
      fmt::format("{}", fmt::join(argument_names(program, Backend::Fake), ", "));
  const std::string call = python_call(operator_of(node), node.args, [&](TensorId id) {
    return value_name(program, std::to_underlying(id));
  });
  const std::string code = fmt::format(
      "\ndef f({0}):\n    return [y for y in tree_leaves(torch.ops.{1}) if isinstance(y, "
      "torch.Tensor)]\n\n"
      "def predicted(*inputs):\n    with FakeTensorMode() as mode:\n        return "
      "f(*map(mode.from_tensor, inputs))\n\n{2}",
      arguments, call, indented(input_lines(program, program.inputs), 0));
  return {{{Stage::Import,
            "import torch\nfrom torch._subclasses import FakeTensorMode\nfrom torch.utils._pytree "
            "import tree_leaves\n"},
           {Stage::Eager, code}},
          {{fmt::format("predicted({})", arguments), fmt::format("f({})", arguments)}}};
}

}  // namespace

std::string value_name(const ProgramCase& program, std::int64_t value) {
  if (value >= std::ssize(program.inputs)) return fmt::format("v{}", value);
  return fmt::format("{}{}", program.inputs[value].role == InputRole::Argument ? 'x' : 'w', value);
}

std::vector<std::string> node_lines(const ProgramCase& program) {
  return lines_of_nodes(program, "");
}

std::optional<std::string_view> find_unsupported(const ProgramCase& program, Backend backend) {
  if (backend == Backend::Fake) return "fake tensors take only operator calls";
  if (is_compiler(backend)) {
    if (program.quantize) return "only an exporter quantizes";
    if (program.backward && gradient_names(program).empty()) return "no input can have a gradient";
    return std::nullopt;
  }
  if (program.backward) return "an exported program has no backward";
  if (argument_names(program, backend).empty()) return "it has no argument";
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    if (!fills_its_memory(program.inputs, i) ||
        !fills_its_memory(program.inputs_of(program.count_calls() - 1), i)) {
      return "ExecuTorch takes only dense inputs, each with its own memory";
    }
    if (is_written(program, static_cast<std::int64_t>(i))) {
      return "only a compiler's writes to an input are compared";
    }
  }
  return std::nullopt;
}

Script script_of(const ProgramCase& program, Backend backend) {
  if (backend == Backend::Fake) return fake_script(program);
  return is_compiler(backend) ? compiled_script(program, backend)
                              : exported_script(program, backend);
}

std::vector<std::string> result_names(const ProgramCase& program, Backend backend,
                                      std::size_t call) {
  Lines names = names_of(program, program.outputs);
  if (!is_compiler(backend)) return names;
  for (const std::string& leaf : gradient_names(program)) {
    names.push_back("the gradient of " + leaf);
  }
  for (const std::string& memory : memory_names(program, program.inputs_of(call))) {
    names.push_back(memory + " after the call");
  }
  return names;
}

Script warm_up_script(Backend backend) {
  auto program = std::get<ProgramCase>(parse_case(R"({"op": "program", "outputs": [3],
      "inputs": [{"sizes": [3, 2, 2, 2]}, {"sizes": [2, 2, 1, 1], "role": "weight"}],
      "second_call": [{"sizes": [2, 2, 2, 2]}, null],
      "nodes": [{"operator": "aten::conv2d", "args": [{"value": 0}, {"value": 1}]},
                {"operator": "aten::tanh", "args": [{"value": 2}]}]})")
                                           .value()
                                           .test);
  bind_arguments(program);
  program.backward = is_compiler(backend);
  if (is_exporter(backend)) program.quantize = Quantization::Int8;
  return script_of(program, backend);
}

std::string python_file(const Script& script, std::string_view summary,
                        const std::function<std::string(const Script::Comparison&)>& check) {
  std::string text = fmt::format("# {}\n", printable(summary.substr(0, summary.find('\n'))));
  for (const Script::Step& step : script.steps) text += step.code;
  for (const Script::Comparison& comparison : script.comparisons) text += check(comparison) + '\n';
  return text;
}

}  // namespace layoutcheck
