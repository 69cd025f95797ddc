#include "fuzz/kinds/python_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

std::string python_argument(const Argument& argument, reference::ParameterType type,
                            const std::function<std::string(TensorId)>& name_of_tensor) {
  return std::visit(
      [&]<class Value>(const Value& value) -> std::string {
        if constexpr (std::same_as<Value, std::monostate>) {
          return "None";
        } else if constexpr (std::same_as<Value, bool>) {
          return value ? "True" : "False";
        } else if constexpr (std::same_as<Value, TensorId>) {
          return name_of_tensor(value);
        } else if constexpr (std::same_as<Value, Argument::List>) {
          const auto text_of = [&](const Argument& entry) {
            return python_argument(entry, type, name_of_tensor);
          };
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
          return std::isfinite(value) ? dump(value) : python_number(value, ScalarType::Double);
        }
      },
      argument.value);
}

// Takes its numbers off the front of `numbers`.
std::string nested_list(std::span<const double>& numbers, std::span<const std::int64_t> sizes,
                        ScalarType dtype) {
  if (sizes.empty()) {
    const auto own = numbers.first(is_complex(dtype) ? 2 : 1);
    numbers = numbers.subspan(own.size());
    return is_complex(dtype) ? fmt::format("complex({}, {})", python_number(own[0], dtype),
                                           python_number(own[1], dtype))
                             : python_number(own[0], dtype);
  }
  std::vector<std::string> entries(sizes[0]);
  for (std::string& entry : entries) entry = nested_list(numbers, sizes.subspan(1), dtype);
  return fmt::format("[{}]", fmt::join(entries, ", "));
}

}  // namespace

std::string python_number(double number, ScalarType dtype) {
  if (!std::isfinite(number)) return fmt::format(R"py(float("{}"))py", number);
  return is_floating(number_type(dtype)) ? dump(number) : fmt::format("{:.0f}", number);
}

std::string python_list(const CallResult& tensor) {
  const std::vector<double> numbers = numbers_in(tensor.data, tensor.dtype);
  std::span rest(numbers);
  return nested_list(rest, tensor.sizes, tensor.dtype);
}

std::string python_call(const Operator& op, const Argument::List& arguments,
                        const std::function<std::string(TensorId)>& name_of_tensor) {
  const reference::OperatorSchema& schema = op.schema;
  std::vector<std::string> texts;
  for (std::size_t i = arguments.size(); i-- > 0;) {
    const reference::Parameter& parameter =
        i < schema.args.size() ? schema.args[i] : schema.out[i - schema.args.size()];
    if (arguments[i] == parameter.default_value && (texts.empty() || parameter.is_keyword_only)) {
      continue;
    }
    const std::string text = python_argument(arguments[i], parameter.type, name_of_tensor);
    texts.push_back(parameter.is_keyword_only ? parameter.name + "=" + text : text);
  }
  std::string callee = op.name().contains('.') ? op.name() : op.name() + ".default";
  callee.replace(callee.find("::"), 2, ".");
  return fmt::format("{}({})", callee, fmt::join(std::views::reverse(texts), ", "));
}

}  // namespace layoutcheck
