#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <algorithm>

#include "reference/aten.h"
#include "reference/operators.h"

namespace layoutcheck::reference {
namespace {

ParameterType type_of(const c10::Type& type) {
  switch (type.kind()) {
    case c10::TypeKind::TensorType: return ParameterType::Tensor;
    case c10::TypeKind::IntType:
    case c10::TypeKind::SymIntType: return ParameterType::Int;
    case c10::TypeKind::FloatType: return ParameterType::Float;
    case c10::TypeKind::BoolType: return ParameterType::Bool;
    case c10::TypeKind::NumberType: return ParameterType::Scalar;
    case c10::TypeKind::StringType: return ParameterType::String;
    case c10::TypeKind::ScalarTypeType: return ParameterType::Dtype;
    case c10::TypeKind::MemoryFormatType: return ParameterType::MemoryFormat;
    default: return ParameterType::Other;
  }
}

Argument argument_of(const c10::IValue& value, ParameterType type) {
  if (value.isBool()) return {value.toBool()};
  if (value.isInt() && type == ParameterType::Dtype) {
    return {std::string(name_of(static_cast<ScalarType>(value.toInt())))};
  }
  if (value.isInt()) return {value.toInt()};
  if (value.isDouble()) return {value.toDouble()};
  if (value.isString()) return {value.toStringRef()};
  if (!value.isList()) return {};
  Argument::List entries;
  for (const c10::IValue& entry : value.toListRef()) entries.push_back(argument_of(entry, type));
  return {std::move(entries)};
}

Parameter parameter_of(const c10::Argument& argument) {
  c10::TypePtr type = argument.real_type();
  Parameter parameter{argument.name(), type->str()};
  const auto unwrap = [&](c10::TypeKind kind) {
    const bool is_wrapped = type->kind() == kind;
    if (is_wrapped) type = type->containedType(0);
    return is_wrapped;
  };
  parameter.is_optional = unwrap(c10::TypeKind::OptionalType);
  parameter.is_list = unwrap(c10::TypeKind::ListType);
  parameter.has_optional_entries = unwrap(c10::TypeKind::OptionalType);
  parameter.type = type_of(*type);
  parameter.is_written = argument.alias_info() != nullptr && argument.alias_info()->isWrite();
  parameter.is_keyword_only = argument.kwarg_only();
  parameter.fixed_length = argument.N().value_or(0);
  if (const auto& value = argument.default_value()) {
    parameter.default_value = argument_of(*value, parameter.type);
  }
  return parameter;
}

OperatorSchema schema_of(const c10::FunctionSchema& function) {
  OperatorSchema schema{c10::toString(function.operator_name()), c10::toString(function)};
  for (const c10::Argument& argument : function.arguments()) {
    (argument.is_out() ? schema.out : schema.args).push_back(parameter_of(argument));
  }
  const std::vector<c10::Argument>& returns = function.returns();
  if (returns.empty()) return schema;
  const Parameter first = parameter_of(returns[0]);
  schema.returns_view = returns[0].alias_info() != nullptr && !first.is_written;
  schema.returns_several = returns.size() > 1 || first.is_list;
  schema.returns_tensors = first.type == ParameterType::Tensor;
  return schema;
}

}  // namespace

std::vector<OperatorSchema> aten_schemas() {
  std::vector<OperatorSchema> schemas;
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto handle = dispatcher.findSchema(name);
    if (!handle || !name.name.starts_with("aten::")) continue;
    OperatorSchema& schema = schemas.emplace_back(schema_of(handle->schema()));
    schema.in_aten = true;
    schema.is_random = handle->hasTag(at::Tag::nondeterministic_seeded);
    schema.is_generated = handle->hasTag(at::Tag::generated);
    schema.is_pointwise = handle->hasTag(at::Tag::pointwise);
    schema.changes_metadata = handle->hasTag(at::Tag::inplace_view);
  }
  std::ranges::sort(schemas, {}, &OperatorSchema::name);
  return schemas;
}

std::expected<OperatorSchema, std::string> parse_schema(const std::string& text) try {
  quieten_aten();
  // PyTorch reserves the overload name "default", which ExecuTorch uses.
  const std::size_t end = text.find(".default(");
  if (end == std::string::npos) return schema_of(torch::jit::parseSchema(text, false));
  OperatorSchema schema =
      schema_of(torch::jit::parseSchema(std::string(text).erase(end, 8), false));
  schema.name += ".default";
  schema.text = text;
  return schema;
} catch (const std::exception& error) {
  std::string_view message = error.what();
  message.remove_prefix(std::min(message.find_first_not_of('\n'), message.size()));
  return std::unexpected(std::string(message.substr(0, message.find_first_of(":\n"))));
}

}  // namespace layoutcheck::reference
