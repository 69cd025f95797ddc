#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/reproducer.h"
#include "fuzz/kinds/python_text.h"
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

{tensors}    result = torch.ops.{callee}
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

std::string values_text(const CallTensor& tensor) {
  CallResult flat{{rough_numel(tensor.sizes)}, tensor.dtype};
  pack_elements(tensor, flat.data);
  return python_list(flat);
}

}  // namespace

std::string python_reproducer(const Demonstration& shown) {
  const OperatorCall& call = shown.call;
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
  Argument::List arguments = call.args;
  std::ranges::copy(call.out, std::back_inserter(arguments));
  const std::string callee = python_call(*find_operator(call.name), arguments, [](TensorId id) {
    return fmt::format("t{}", std::to_underlying(id));
  });
  const auto as_text = [](double number) { return python_number(number, ScalarType::Double); };
  const std::string ending =
      shown.expected
          ? fmt::format(kPythonAgainstNumbers, fmt::arg("tolerance", shown.tolerance),
                        fmt::arg("expected",
                                 fmt::join(*shown.expected | std::views::transform(as_text), ", ")))
          : fmt::format(kPythonAgainstControl, fmt::arg("tolerance", shown.tolerance));
  return fmt::format(kPythonProgram, fmt::arg("summary", shown.summary),
                     fmt::arg("buffer_size", longest + 128), fmt::arg("tensors", tensors),
                     fmt::arg("callee", callee), fmt::arg("written", fmt::join(written, ", ")),
                     fmt::arg("ending", ending));
}

}  // namespace layoutcheck
