#include "fuzz/kinds/tensors/cpp_lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {
namespace {

std::string literal(std::int64_t value) {
  return value == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : fmt::to_string(value);
}

std::string literal(const Scalar& value) {
  const auto* const real = std::get_if<double>(&value);
  return real != nullptr ? fmt::format("{:#}", *real) : literal(std::get<std::int64_t>(value));
}

std::string literal(const Dims& values) {
  return fmt::format(
      "{{{}}}",
      fmt::join(values | std::views::transform([](std::int64_t value) { return literal(value); }),
                ", "));
}

std::string literal(ScalarType dtype) {
  constexpr auto kEnumerators = word_list(
      "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double", "ComplexHalf",
      "ComplexFloat", "ComplexDouble", "Bool", "QInt8", "QUInt8", "QInt32", "BFloat16", "QUInt4x2",
      "QUInt2x4", "Bits1x8", "Bits2x4", "Bits4x2", "Bits8", "Bits16", "Float8_e5m2",
      "Float8_e4m3fn", "Float8_e5m2fnuz", "Float8_e4m3fnuz", "UInt16", "UInt32", "UInt64");
  return fmt::format("ScalarType::{}", kEnumerators[index_of(dtype)]);
}

std::string literal(Profile profile) {
  return fmt::format("Profile::{}",
                     word_list("Portable", "Portable32", "Aten", "PyTorch")[index_of(profile)]);
}

std::string literal(Dynamism dynamism) {
  return fmt::format("Dynamism::{}", word_list("Static", "Bound", "Unbound")[index_of(dynamism)]);
}

std::string cpp_type(ScalarType dtype) {
  switch (dtype) {
    case ScalarType::Bool: return "bool";
    case ScalarType::Half: return "Half";
    case ScalarType::BFloat16: return "BFloat16";
    case ScalarType::Float: return "float";
    case ScalarType::Double: return "double";
    default: return fmt::format("{}_t", dtype);
  }
}

std::string borrowing_lines(const Case& test) {
  // At least one byte, as an empty vector's data is null and a case's buffer never is.
  const auto bytes = std::max<std::int64_t>({rough_bytes(test), test.buffer_bytes.value_or(0), 1});
  std::string lines =
      bytes <= kDefaultMaxBytes
          ? fmt::format("std::vector<uint8_t> data({});\n", bytes)
          : "std::vector<uint8_t> data(1);  // Stands for a buffer too large to make.\n";
  lines += fmt::format("auto t0 = for_blob(data.data(), {}, {})", literal(test.sizes),
                       literal(test.dtype_or_default()));
  if (!test.dim_order.empty()) lines += fmt::format(".dim_order({})", literal(test.dim_order));
  if (!test.strides.empty()) lines += fmt::format(".strides({})", literal(test.strides));
  if (test.buffer_bytes) lines += fmt::format(".buffer_bytes({})", *test.buffer_bytes);
  if (test.dynamism != Dynamism::Bound) {
    lines += fmt::format(".dynamism({})", literal(test.dynamism));
  }
  if (test.profile != Profile::Portable) {
    lines += fmt::format(".context({})", literal(test.profile));
  }
  return lines + (test.keeps_strides()
                      ? fmt::format(".make_view({});", literal(test.storage_offset))
                      : ".make_tensor_ptr();");
}

std::string op_lines(const Case& test) {
  const std::string sizes = literal(test.sizes);
  const std::string order = literal(test.dim_order);
  const std::string strides = literal(test.strides);
  const std::string profile = test.profile == Profile::Portable ? "" : ", " + literal(test.profile);
  std::string tail = literal(test.dtype_or_default());
  if (test.op == Op::Validate) {
    const std::string typed = fmt::format(
        ", {}, {}", tail, test.buffer_bytes ? literal(*test.buffer_bytes) : "std::nullopt");
    return fmt::format("auto result = validate_tensor_layout({}, {}, {}{}{});", sizes, order,
                       strides, test.is_typed() ? typed : "", profile);
  }
  if (test.dynamism != Dynamism::Bound || !profile.empty()) {
    tail += ", " + literal(test.dynamism) + profile;
  }
  switch (test.op) {
    case Op::FromBytes:
      return fmt::format("auto t0 = make_tensor_ptr({}, std::vector<uint8_t>({}), {}, {}, {});",
                         sizes, test.buffer_bytes.value_or(0), order, strides, tail);
    case Op::FromValues:
      return fmt::format(
          "auto t0 = make_tensor_ptr<{0}>({1}, std::vector<{0}>({2}), {3}, {4}, {5});",
          cpp_type(test.source_dtype), sizes, test.count, order, strides, tail);
    case Op::Zeros:
    case Op::Ones: return fmt::format("auto t0 = {}({}, {});", test.op, sizes, tail);
    case Op::Full:
      return fmt::format("auto t0 = full_strided({}, {}, {}, {});", sizes, strides,
                         literal(test.value), tail);
    case Op::Randint:
      return fmt::format("auto t0 = randint_strided({}, {}, {}, {}, {});", literal(test.low),
                         literal(test.high), sizes, strides, tail);
    case Op::Empty:
    case Op::Rand:
    case Op::Randn:
      return fmt::format("auto t0 = {}_strided({}, {}, {});", test.op, sizes, strides, tail);
    case Op::Validate:
    case Op::FromBlob:
    case Op::View: break;
  }
  return borrowing_lines(test);
}

// The library's members take a step's fields in the order of the table.
std::string arguments_of(const Step& step, std::size_t from) {
  std::vector<std::string> arguments;
  for_each_field(step, [&]<class Value>(CallField field, const Value& value, const Value&) {
    if constexpr (std::same_as<Value, bool>) {
      arguments.push_back(fmt::to_string(value));
    } else if constexpr (std::same_as<Value, Dims> || std::same_as<Value, std::int64_t>) {
      const bool is_relative = field == CallField::OffsetIncrement;
      arguments.push_back(
          (is_relative ? fmt::format("t{}.value()->storage_offset() + ", from) : "") +
          literal(value));
    }
  });
  return fmt::to_string(fmt::join(arguments, ", "));
}

// The step reads tensor number `from`, and any that it makes is number `to`.
std::string step_lines(const Step& step, std::size_t from, std::size_t to, Profile profile) {
  switch (spec_of(step.op).rule) {
    case StepRule::Alias:
      return fmt::format("auto t{} = make_tensor_ptr(t{}.value(), {}, {}, {});", to, from,
                         literal(step.sizes), literal(step.dim_order), literal(step.strides));
    case StepRule::Resize:
      return fmt::format("auto resized{} = resize_tensor_ptr(t{}.value(), {});", to, from,
                         literal(step.sizes));
    case StepRule::Clone:
      return fmt::format("auto t{} = clone_tensor_ptr(t{}.value(){});", to, from,
                         step.dtype ? ", " + literal(*step.dtype) : "");
    case StepRule::To:
      return fmt::format("auto t{} = clone_tensor_ptr_to(t{}.value(), Device(DeviceType::{}, {}));",
                         to, from, step.device.is_cpu() ? "CPU" : "CUDA", step.device.index);
    case StepRule::Copy:
      return fmt::format(
          "std::vector<uint8_t> data{0}({2});\n"
          "auto t{0} = for_blob(data{0}.data(), t{1}.value()->sizes(), "
          "t{1}.value()->dtype()).strides({3}).buffer_bytes({2}).context({4}).make_view();\n"
          "auto copied{0} = t{0}.value()->copy_(*t{1}.value());",
          to, from, kDefaultMaxBytes, literal(step.strides), literal(profile));
    case StepRule::View:
    case StepRule::ViewOrCopy:
      return fmt::format("auto t{} = t{}.value()->{}({});", to, from, step.op,
                         arguments_of(step, from));
  }
  std::unreachable();
}

}  // namespace

std::string cpp_lines(const Case& test) {
  std::string lines = op_lines(test);
  if (std::ranges::count(test.then, StepOp::To, &Step::op) > 0) {
    lines.insert(0, "register_device_allocator(std::make_shared<SimulatedDevice>());\n");
  }
  std::size_t tensor = 0;
  for (std::size_t number = 1; number <= test.then.size(); ++number) {
    const Step& step = test.then[number - 1];
    lines += "\n" + step_lines(step, tensor, number, test.profile);
    if (step.op != StepOp::Resize) tensor = number;
  }
  return lines;
}

}  // namespace layoutcheck
