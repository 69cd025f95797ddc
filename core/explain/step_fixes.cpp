#include "layoutcheck/explain/step_fixes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace layoutcheck {
namespace {

bool has_wrong_count(const Case& test, std::size_t step, const Error& error) {
  return step == 0 && test.op == Op::FromValues && error.reason == Reason::BufferSize;
}

Fix reshape_fix(Case test, std::size_t step, Api api) {
  Step& reshape = test.then[step - 1];
  reshape.copy = true;
  const std::string code = fmt::format("t.reshape({})", fmt::join(reshape.sizes, ", "));
  // `t` is the op's tensor, so it is this step's only if no other came first.
  if (step > 1 || (api != Api::PyTorch && api != Api::NumPy)) {
    return {fmt::format(R"(let step {} copy, with "copy": true, as {} does)", step, code), true,
            test};
  }
  return {"use " + code, true, test, code};
}

Fix largest_first(Case test, std::size_t step) {
  const Dims largest = test.then[step - 1].sizes;
  test.then.insert(test.then.begin(),
                   {.op = StepOp::Resize, .sizes = std::exchange(test.sizes, largest)});
  test.strides.clear();
  if (const auto bytes = count_elements(largest, Profile::Aten).and_then([&](std::int64_t numel) {
        if (test.op == Op::FromValues) test.count = numel;
        return count_bytes(numel, test.dtype_or_default(), Profile::Aten);
      });
      bytes && test.buffer_bytes) {
    test.buffer_bytes = *bytes;
  }
  return {fmt::format("create the tensor at its largest size, {}, then shrink it", largest), false,
          test};
}

}  // namespace

std::string cause_at_step(const Case& test, std::size_t step, const Error& error) {
  if (has_wrong_count(test, step, error)) {
    return fmt::format("the shape needs {} values, and the count is {}", error.expected,
                       error.given);
  }
  return error.message() + (error.reason == Reason::NeedsCopy
                                ? R"(: this is PyTorch's "view size is not compatible" error)"
                                : "");
}

std::vector<Fix> candidates_at_step(const Case& test, std::size_t step, const Error& error,
                                    Api api) {
  const auto changed = [&](bool copies, std::string advice, const auto& change) {
    Case fixed = test;
    change(fixed);
    return Fix{std::move(advice), copies, std::move(fixed)};
  };
  if (has_wrong_count(test, step, error)) {
    return {changed(false, fmt::format("pass {} values, or correct the sizes", error.expected),
                    [&](Case& fixed) { fixed.count = error.expected; })};
  }
  if (step == 0) return {};
  const auto position = static_cast<std::ptrdiff_t>(step - 1);
  const auto preceded_by = [&](std::string_view advice, const Step& added) {
    return changed(true, fmt::format("before step {}, {}", step, advice),
                   [&](Case& fixed) { fixed.then.insert(fixed.then.begin() + position, added); });
  };
  const Fix via_cpu =
      preceded_by("bring it to the CPU with clone_tensor_ptr_to", {.op = StepOp::To});
  switch (error.reason) {
    case Reason::NeedsCopy: return {reshape_fix(test, step, api)};
    case Reason::OverCapacity: return {largest_first(test, step)};
    case Reason::NotOnCpu: return {via_cpu};
    case Reason::NotDense: return {preceded_by("make it contiguous", {.op = StepOp::Contiguous})};
    case Reason::SameDevice:
      return {via_cpu, changed(false, fmt::format("leave out step {}", step), [&](Case& fixed) {
                fixed.then.erase(fixed.then.begin() + position);
              })};
    case Reason::StaticShape:
      return {changed(false, "create the tensor with DYNAMIC_BOUND",
                      [](Case& fixed) { fixed.dynamism = Dynamism::Bound; })};
    case Reason::RankChange:
      return {changed(
          false, "make an alias with those sizes, with make_tensor_ptr, in place of the resize",
          [&](Case& fixed) { fixed.then[position].op = StepOp::Alias; })};
    case Reason::StrideMismatch:
    case Reason::StridesLength:
    case Reason::DimOrderLength:
    case Reason::DimOrderInvalid:
      if (test.then[position].op != StepOp::Alias) return {};
      return {changed(false, "give the alias only its sizes", [&](Case& fixed) {
        fixed.then[position] = {.sizes = fixed.then[position].sizes};
      })};
    default: return {};
  }
}

}  // namespace layoutcheck
