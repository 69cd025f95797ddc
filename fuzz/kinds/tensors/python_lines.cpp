#include "fuzz/kinds/tensors/python_lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

// The span of the view with these `sizes` and `strides`, in elements.
constexpr std::string_view kSpan =
    "(0 if 0 in sizes else 1 + sum(max((n - 1) * s, 0) for n, s in zip(sizes, strides)))";

// The fill of docs/targets.md.
std::string filled_by_position(ScalarType dtype) {
  if (!has_values(dtype)) return fmt::format("torch.empty(count, dtype=torch.{})", dtype);
  return fmt::format("((37 * torch.arange(count) + 11) % 251{}).to(torch.{})",
                     dtype == ScalarType::Bool ? " % 2"
                     : is_unsigned(dtype)      ? ""
                                               : " - 125",
                     dtype);
}

std::string buffer_of(const Case& test) {
  const std::string dtype = fmt::format("dtype=torch.{}", test.dtype_or_default());
  switch (test.op) {
    case Op::Validate:
    case Op::FromBlob:
    case Op::Empty:
    case Op::FromBytes:
    case Op::View: return filled_by_position(test.dtype_or_default());
    case Op::FromValues:
      return fmt::format("{}.to({})", filled_by_position(test.source_dtype), dtype);
    case Op::Zeros:
    case Op::Ones:
    case Op::Rand:
    case Op::Randn: return fmt::format("torch.{}(count, {})", test.op, dtype);
    case Op::Full: return fmt::format("torch.full([count], {}, {})", dump(test.value), dtype);
    case Op::Randint:
      return fmt::format("torch.randint({}, {}, [count], {})", test.low, test.high, dtype);
  }
  std::unreachable();
}

std::string dense_strides(std::string_view sizes, const Dims& order) {
  return fmt::format(R"(torch.empty_permuted({}, {}, dtype=torch.uint8, device="meta").stride())",
                     sizes, order);
}

// ATen's operators take a step's fields in the order of the table.
std::string operator_call(const Step& step) {
  std::vector<std::string> arguments{"t"};
  for_each_field(step, [&]<class Value>(CallField field, const Value& value, const Value&) {
    if constexpr (std::same_as<Value, Dims> || std::same_as<Value, std::int64_t>) {
      arguments.push_back(fmt::format(
          "{}{}", field == CallField::OffsetIncrement ? "t.storage_offset() + " : "", value));
    }
  });
  return fmt::format("t = torch.ops.aten.{}({})", step.copy ? name_of(step.op) : "view",
                     fmt::join(arguments, ", "));
}

std::string step_lines(const Step& step) {
  const std::string sizes = step.sizes.empty() ? "t.shape" : fmt::to_string(step.sizes);
  if (step.op == StepOp::CloneStrided) {
    return fmt::format(
        "sizes, strides = t.shape, t.stride()\nt = t.as_strided([{}], "
        "[1]).clone().as_strided(sizes, strides)",
        kSpan);
  }
  switch (spec_of(step.op).rule) {
    case StepRule::Alias:
      if (!step.strides.empty()) {
        return fmt::format("t = t.as_strided({}, {})", sizes, step.strides);
      }
      if (!step.dim_order.empty()) {
        return fmt::format("t = t.as_strided({}, {})", sizes, dense_strides(sizes, step.dim_order));
      }
      return step.sizes.empty() ? "t = t.detach()" : fmt::format("t = t.view({})", sizes);
    case StepRule::Resize: return fmt::format("t = t.resize_({})", step.sizes);
    case StepRule::Clone:
      return step.dtype ? fmt::format("t = t.to(torch.{}, copy=True)", *step.dtype)
                        : "t = t.clone()";
    case StepRule::To: return fmt::format(R"(t = t.to("{}"))", step.device);
    case StepRule::Copy:
      return fmt::format(
          "sizes, strides = t.shape, {}\nt = torch.zeros({}, dtype=t.dtype).as_strided(sizes, "
          "strides).copy_(t)",
          step.strides, kSpan);
    case StepRule::View:
    case StepRule::ViewOrCopy: return operator_call(step);
  }
  std::unreachable();
}

}  // namespace

std::string python_lines(const Case& test) {
  const Dims order = test.dim_order.empty() ? Dims::iota(test.sizes.size()) : test.dim_order;
  const std::string count =
      test.op == Op::FromValues ? fmt::to_string(test.count)
      : test.buffer_bytes ? fmt::to_string(*test.buffer_bytes / item_size(test.dtype_or_default()))
      : test.storage_offset <= 0 || test.sizes.contains(0)
          ? std::string(kSpan)
          : fmt::format("{} + {}", test.storage_offset, kSpan);
  std::string lines = fmt::format(
      "sizes = {}\nstrides = {}\ncount = {}\nt = {}.as_strided(sizes, strides, {})", test.sizes,
      test.keeps_strides() ? fmt::to_string(test.strides) : dense_strides("sizes", order), count,
      buffer_of(test), test.storage_offset);
  for (const Step& step : test.then) lines += "\n" + step_lines(step);
  return lines;
}

}  // namespace layoutcheck
