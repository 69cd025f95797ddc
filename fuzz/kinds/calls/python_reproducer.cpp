#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/reproducer.h"
#include "fuzz/kinds/python_text.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kPythonProgram = R"py(# {summary}
{imports}import torch

{device_settings}changed_row_major = set()  # Some operators update an input on purpose, such as a running mean.


{helpers}def run(row_major):
{threads}    buffers = []

    def tensor(name, values, sizes, dtype, strides, offset=0, written=False, mark=lambda plain: plain):
        """A view of a larger buffer. Where the values are None, it is an output."""
        if row_major:
            strides, offset, mark = torch.empty(sizes).stride(), 0, lambda plain: plain
        filler = torch.full([{buffer_size} * dtype.itemsize], 90, dtype=torch.uint8)
        buffer = filler.bool() if dtype == torch.bool else filler.view(dtype)
        if values is not None:
            positions = torch.arange(len(buffer)).as_strided(sizes, strides, 64 + offset)
            buffer[positions.flatten()] = mark(torch.as_tensor(values, dtype=dtype)).clone()
{to_device}        buffers.append((name, buffer, buffer.clone(), (sizes, strides, 64 + offset), written))
        return mark(buffer.as_strided(sizes, strides, 64 + offset))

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
numbers = torch.cat([(torch.view_as_real(each) if each.is_complex() else each).cpu().double().flatten() for each in parts])
expected = torch.tensor([{expected}], dtype=torch.float64)  # What the reference gives, if there is one.
if len(expected):
    torch.testing.assert_close(numbers{window}, expected, rtol=0, atol={tolerance:.3g}, equal_nan=True)
print("the call works")
)py";

constexpr std::string_view kPythonWithoutTf32 =
    "torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False\n";

constexpr std::string_view kPythonSpread = R"py(def spread(count, least, unit, seed):
    """Evenly spaced numbers, in a shuffled order."""
    return least + ((seed + torch.arange(count) * {}) % count).double().add(0.25) * unit


)py";

constexpr std::string_view kPythonFar = R"py(def far(plain, strides, offset):
    """The same elements, far apart in memory that is otherwise never touched."""
    positions = torch.tensor(offset)
    for size, stride in zip(plain.shape, strides):
        positions = positions[..., None] + torch.arange(size) * stride
    length = (int(positions.max()) + plain.numel()) * plain.itemsize
    pages = mmap.mmap(-1, length, mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
    pages.madvise(mmap.MADV_NOHUGEPAGE)
    buffer = torch.frombuffer(pages, dtype=plain.dtype)
    buffer[positions] = plain
    return buffer.as_strided(plain.shape, strides, offset)


)py";

constexpr std::string_view kPythonFenced = R"py(def fenced(view):
    """The same tensor, with its last element at the end of a page."""
    count = 1 + sum((size - 1) * stride for size, stride in zip(view.shape, view.stride()))
    room = (count * view.itemsize // mmap.PAGESIZE + 1) * mmap.PAGESIZE
    buffer = torch.frombuffer(mmap.mmap(-1, 2 * room), dtype=view.dtype)
    start = room // view.itemsize - count
    buffer[start : start + count] = torch.empty(0, dtype=view.dtype).set_(view.untyped_storage(), view.storage_offset(), [count])
{}    moved = buffer.as_strided(view.shape, view.stride(), start)
    moved = moved.conj() if view.is_conj() else moved
    return moved._neg_view() if view.is_neg() else moved


)py";

constexpr std::string_view kPythonUnreadable =
    "    ctypes.CDLL(None).mprotect(ctypes.c_void_p(buffer.data_ptr() + room), room, 0)\n";

std::string values_text(const CallTensor& tensor) {
  if (!is_spread(tensor)) {
    CallResult flat{{rough_numel(tensor.sizes)}, tensor.dtype};
    pack_elements(tensor, flat.data);
    return python_list(flat);
  }
  const auto [sizes, count, least, unit] = spread_of(tensor);
  std::string text =
      fmt::format("spread({}, {}, {}, {})", count, dump(least), dump(unit), tensor.seed);
  if (!is_floating(number_type(tensor.dtype))) text += ".floor()";
  if (is_complex(tensor.dtype)) text += ".view(torch.complex128)";
  if (sizes != tensor.sizes) {
    text += fmt::format(".view({}).expand({}).flatten()", sizes, tensor.sizes);
  }
  return text;
}

std::string mark_text(const CallTensor& tensor) {
  return fmt::format("{}{}", tensor.is_conjugate ? ".conj()" : "",
                     tensor.is_negative ? "._neg_view()" : "");
}

// The lines that make one tensor. A far one is made row-major first.
std::string tensor_lines(const OperatorCall& call, std::size_t position) {
  const CallTensor& tensor = call.tensors[position];
  const bool is_moved = is_far(tensor);
  const std::string mark = mark_text(tensor);
  std::string text = fmt::format(
      "    t{} = tensor({}, {}, {}, torch.{}, strides={}{}{}{})\n", position,
      dump(tensor_name(call, position)),
      position < count_inputs(call) ? values_text(tensor) : "None", tensor.sizes, tensor.dtype,
      is_moved ? row_major_strides(tensor.sizes) : strides_of(tensor),
      tensor.storage_offset == 0 || is_moved ? ""
                                             : fmt::format(", offset={}", tensor.storage_offset),
      tensor.written ? ", written=True" : "",
      mark.empty() ? "" : ", mark=lambda plain: plain" + mark);
  if (is_moved) {
    text += fmt::format("    t{0} = t{0} if row_major else far(t{0}{1}, {2}, {3}){1}\n", position,
                        mark, strides_of(tensor), tensor.storage_offset);
  } else if (tensor.is_fenced) {
    text += fmt::format("    t{0} = t{0} if row_major else fenced(t{0})\n", position);
  }
  return text;
}

std::string ending_text(const Demonstration& shown) {
  if (!shown.expected) {
    return fmt::format(kPythonAgainstControl, fmt::arg("tolerance", shown.tolerance));
  }
  const auto& [first, numbers, is_all] = *shown.expected;
  const auto as_text = [](double number) { return python_number(number, ScalarType::Double); };
  return fmt::format(
      kPythonAgainstNumbers, fmt::arg("tolerance", shown.tolerance),
      fmt::arg("window", is_all ? "" : fmt::format("[{}:{}]", first, first + numbers.size())),
      fmt::arg("expected", fmt::join(numbers | std::views::transform(as_text), ", ")));
}

}  // namespace

std::string python_reproducer(const Demonstration& shown) {
  OperatorCall call = shown.call;
  const bool is_on_gpu = !shown.device.is_cpu();
  for (CallTensor& tensor : call.tensors) tensor.is_fenced &= !is_on_gpu;  // A GPU has no fences.
  std::string tensors;
  std::vector<std::string> written;
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    const std::int64_t span = rough_span(tensor.sizes, strides_of(tensor), 0);
    longest = std::max(
        {longest, is_far(tensor) ? 0 : tensor.storage_offset + span, rough_numel(tensor.sizes)});
    tensors += tensor_lines(call, i);
    if (tensor.written) written.push_back(fmt::format("t{}", i));
  }
  const bool has_far = std::ranges::any_of(call.tensors, is_far);
  const bool has_fence = std::ranges::any_of(call.tensors, &CallTensor::is_fenced);
  std::string helpers;
  if (std::ranges::any_of(std::span(call.tensors).first(count_inputs(call)), is_spread)) {
    helpers += fmt::format(kPythonSpread, Spread::kShuffle);
  }
  if (has_far) helpers += kPythonFar;
  if (has_fence) {
    helpers += fmt::format(kPythonFenced, shown.reads_outside ? kPythonUnreadable : "");
  }
  const std::string imports = fmt::format("{}{}", shown.reads_outside ? "import ctypes\n" : "",
                                          has_far || has_fence ? "import mmap\n\n" : "");
  const std::string threads =
      has_threads(call)
          ? fmt::format("    torch.set_num_threads(1 if row_major else {})\n", call.threads)
          : "";

  Argument::List arguments = call.args;
  std::ranges::copy(call.out, std::back_inserter(arguments));
  const std::string callee = python_call(*find_operator(call.name), arguments, [](TensorId id) {
    return fmt::format("t{}", std::to_underlying(id));
  });
  return fmt::format(
      kPythonProgram, fmt::arg("summary", shown.summary),
      fmt::arg("device_settings", is_on_gpu ? kPythonWithoutTf32 : ""),
      fmt::arg("to_device",
               is_on_gpu ? fmt::format("        buffer = buffer.to(\"{}\")\n", shown.device) : ""),
      fmt::arg("imports", imports), fmt::arg("helpers", helpers), fmt::arg("threads", threads),
      fmt::arg("buffer_size", longest + 128), fmt::arg("tensors", tensors),
      fmt::arg("callee", callee), fmt::arg("written", fmt::join(written, ", ")),
      fmt::arg("ending", ending_text(shown)));
}

}  // namespace layoutcheck
