#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/reproducer.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/memory.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kPythonProgram = R"py(# {summary}
import torch

changed_row_major = set()  # Some operators update an input on purpose, such as a running mean.


def run(row_major):
    buffers = []

    def tensor(name, values, sizes, dtype, strides, offset=0, written=False):
        """A view of a larger buffer. Where the values are None, it is an output."""
        if row_major:
            strides, offset = torch.empty(sizes).stride(), 0
        filler = torch.full([{buffer_size} * dtype.itemsize], 90, dtype=torch.uint8)
        buffer = filler.bool() if dtype == torch.bool else filler.view(dtype)
        view = buffer.as_strided(sizes, strides, 64 + offset)
        if values is not None:
            positions = torch.arange(len(buffer)).as_strided(sizes, strides, 64 + offset)
            for position, value in zip(positions.flatten(), torch.tensor(values, dtype=dtype)):
                buffer[position] = value
        buffers.append((name, buffer, buffer.clone(), (sizes, strides, 64 + offset), written))
        return view

{tensors}    result = torch.ops.{callee}({arguments})
    for name, buffer, before, layout, written in buffers:
        if written:
            before.as_strided(*layout).copy_(buffer.as_strided(*layout))
        if torch.allclose(buffer, before, 0, 0, True):
            continue
        if row_major:
            changed_row_major.add(name)
        elif name not in changed_row_major:
            raise SystemExit(f"it writes outside {{name}}" if written else f"it changes its input {{name}}")
    return [{written}] or result


{ending})py";

constexpr std::string_view kPythonAgainstControl = R"py(expected = run(row_major=True)
print("row-major, the call works", flush=True)
torch.testing.assert_close(run(row_major=False), expected, rtol=0, atol={tolerance:.3g}, equal_nan=True, check_stride=False)
print("the layout makes no difference")
)py";

constexpr std::string_view kPythonAgainstNumbers =
    R"py(print("every tensor is row-major", flush=True)
results = run(row_major=False)
parts = [torch.as_tensor(each) for each in (results if isinstance(results, (list, tuple)) else [results])]
numbers = torch.cat([(torch.view_as_real(each) if each.is_complex() else each).double().flatten() for each in parts])
expected = torch.tensor([{expected}], dtype=torch.float64)  # What the reference gives, if there is one.
if len(expected):
    torch.testing.assert_close(numbers, expected, rtol=0, atol={tolerance:.3g}, equal_nan=True)
print("the call works")
)py";

std::string number_text(double number, ScalarType dtype) {
  if (!std::isfinite(number)) return fmt::format(R"py(float("{}"))py", number);
  return is_floating(number_type(dtype)) ? fmt::to_string(number) : fmt::format("{:.0f}", number);
}

std::string values_text(const CallTensor& tensor) {
  const std::vector<double> numbers = numbers_in(tensor);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    values.push_back(number_text(numbers[i], tensor.dtype));
    if (is_complex(tensor.dtype)) {
      values.back() =
          fmt::format("complex({}, {})", values.back(), number_text(numbers[++i], tensor.dtype));
    }
  }
  return fmt::format("[{}]", fmt::join(values, ", "));
}

std::string argument_text(const Argument& argument, reference::ParameterType type) {
  return std::visit(
      [&]<class Value>(const Value& value) -> std::string {
        if constexpr (std::same_as<Value, std::monostate>) {
          return "None";
        } else if constexpr (std::same_as<Value, bool>) {
          return value ? "True" : "False";
        } else if constexpr (std::same_as<Value, TensorId>) {
          return fmt::format("t{}", std::to_underlying(value));
        } else if constexpr (std::same_as<Value, Argument::List>) {
          const auto text_of = [&](const Argument& entry) { return argument_text(entry, type); };
          return fmt::format("[{}]", fmt::join(value | std::views::transform(text_of), ", "));
        } else if constexpr (std::same_as<Value, std::string>) {
          return type == reference::ParameterType::Dtype ? "torch." + value : dump(value);
        } else if constexpr (std::same_as<Value, std::int64_t>) {
          constexpr auto kFormats = word_list("contiguous_format", "preserve_format",
                                              "channels_last", "channels_last_3d");
          const bool is_format =
              type == reference::ParameterType::MemoryFormat && value >= 0 && value < 4;
          return is_format ? fmt::format("torch.{}", kFormats[value]) : dump(value);
        } else {
          return std::isfinite(value) ? dump(value) : number_text(value, ScalarType::Double);
        }
      },
      argument.value);
}

}  // namespace

std::string python_reproducer(const Demonstration& shown) {
  const OperatorCall& call = shown.call;
  const reference::OperatorSchema& schema = find_operator(call.name)->schema;
  std::string tensors;
  std::vector<std::string> written;
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    const Dims strides = strides_of(tensor);
    longest = std::max({longest, tensor.storage_offset + rough_span(tensor.sizes, strides, 0),
                        rough_numel(tensor.sizes)});
    tensors += fmt::format(
        "    t{} = tensor({}, {}, {}, torch.{}, strides={}{}{})\n", i, dump(tensor_name(call, i)),
        i < count_inputs(call) ? values_text(tensor) : "None", tensor.sizes, tensor.dtype, strides,
        tensor.storage_offset == 0 ? "" : fmt::format(", offset={}", tensor.storage_offset),
        tensor.written ? ", written=True" : "");
    if (tensor.written) written.push_back(fmt::format("t{}", i));
  }
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < call.args.size() + call.out.size(); ++i) {
    const bool is_out = i >= call.args.size();
    const reference::Parameter& parameter =
        is_out ? schema.out[i - call.args.size()] : schema.args[i];
    const std::string text =
        argument_text(is_out ? call.out[i - call.args.size()] : call.args[i], parameter.type);
    arguments.push_back(parameter.is_keyword_only ? parameter.name + "=" + text : text);
  }
  std::string callee = call.name.contains('.') ? call.name : call.name + ".default";
  callee.replace(callee.find("::"), 2, ".");
  const auto as_text = [](double number) { return number_text(number, ScalarType::Double); };
  const std::string ending =
      shown.expected
          ? fmt::format(kPythonAgainstNumbers, fmt::arg("tolerance", shown.tolerance),
                        fmt::arg("expected",
                                 fmt::join(*shown.expected | std::views::transform(as_text), ", ")))
          : fmt::format(kPythonAgainstControl, fmt::arg("tolerance", shown.tolerance));
  return fmt::format(kPythonProgram, fmt::arg("summary", shown.summary),
                     fmt::arg("buffer_size", longest + 128), fmt::arg("tensors", tensors),
                     fmt::arg("callee", callee), fmt::arg("arguments", fmt::join(arguments, ", ")),
                     fmt::arg("written", fmt::join(written, ", ")), fmt::arg("ending", ending));
}

}  // namespace layoutcheck
