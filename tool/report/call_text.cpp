#include "tool/report/call_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/operators/catalog.h"
#include "fuzz/operators/layouts.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

std::string argument_text(const Argument& argument, const OperatorCall& call) {
  return std::visit(
      [&]<class Value>(const Value& value) -> std::string {
        if constexpr (std::same_as<Value, std::monostate>) {
          return "None";
        } else if constexpr (std::same_as<Value, TensorId>) {
          return tensor_text(call[value]);
        } else if constexpr (std::same_as<Value, Argument::List>) {
          const auto text_of = [&](const Argument& entry) { return argument_text(entry, call); };
          return fmt::format("[{}]", fmt::join(value | std::views::transform(text_of), ", "));
        } else {
          return dump(value);
        }
      },
      argument.value);
}

}  // namespace

std::string tensor_text(const CallTensor& tensor) {
  std::string text = fmt::format("{}{}", tensor.dtype, tensor.sizes);
  if (!tensor.dim_order.empty()) text += fmt::format(" in order {}", tensor.dim_order);
  if (!tensor.strides.empty()) text += fmt::format(" with strides {}", tensor.strides);
  if (tensor.storage_offset != 0) text += fmt::format(" at offset {}", tensor.storage_offset);
  return text;
}

std::string call_text(const OperatorCall& call) {
  const reference::OperatorSchema& schema = find_operator(call.name)->schema;
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.args[i] != schema.args[i].default_value) {
      arguments.push_back(schema.args[i].name + "=" + argument_text(call.args[i], call));
    }
  }
  for (std::size_t i = 0; i < call.out.size(); ++i) {
    arguments.push_back(schema.out[i].name + "=" + argument_text(call.out[i], call));
  }
  return fmt::format("{}({})", call.name, fmt::join(arguments, ", "));
}

std::string layouts_text(const OperatorCall& call) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (kind_of(call.tensors[i]) != LayoutKind::RowMajor) names.push_back(tensor_name(call, i));
  }
  return names.empty() ? "row-major" : fmt::format("{}: {}", fmt::join(names, ", "), kind_of(call));
}

}  // namespace layoutcheck
