#include "layoutcheck/formats/case_schema.h"

#include <vector>

#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

Json defined(std::string_view name) { return {{"$ref", "#/$defs/" + std::string(name)}}; }
Json of_type(std::string_view type) { return {{"type", type}}; }
Json one_of(std::span<const std::string_view> words) { return {{"enum", words}}; }
Json array_of(const Json& item, std::size_t most) {
  return {{"type", "array"}, {"items", item}, {"maxItems", most}};
}
Json object_of(const std::vector<std::string_view>& required, const Json& properties) {
  return {{"type", "object"},
          {"required", required},
          {"additionalProperties", false},
          {"properties", properties}};
}

// Each overload gives the schema of its argument's type.
Json schema(std::int64_t) { return defined("integer"); }
Json schema(double) { return defined("float"); }
Json schema(const Scalar&) { return of_type("number"); }
Json schema(bool) { return of_type("boolean"); }
Json schema(const Dims&) { return defined("list"); }
Json schema(ScalarType) { return defined("dtype"); }
Json schema(Device) { return {{"type", "string"}, {"pattern", "^(cpu|cuda(:[0-9]{1,3})?)$"}}; }
Json schema(Digest) { return {{"type", "string"}, {"pattern", "^[0-9a-f]{16}$"}}; }
Json schema(ValueRange) {
  return {{"type", "array"}, {"items", schema(0.0)}, {"minItems", 2}, {"maxItems", 2}};
}
Json schema(Verdict) { return one_of(std::span(kNames<Verdict>).first(kTargetVerdicts)); }
Json schema(const std::string&) { return of_type("string"); }
Json schema(const CallResult&) { return of_type("object"); }
Json schema(const std::vector<Step>&) { return array_of(defined("step"), kMaxSteps); }
template <Named Enum>
Json schema(Enum) {
  return one_of(kNames<Enum>);
}
template <class Value>
Json schema(const std::vector<Value>&) {
  return array_of(schema(Value{}), kMaxCaseBytes);
}
template <class Value>
Json schema(const std::optional<Value>&) {
  return schema(Value{});
}

void add_each(Json& properties, std::initializer_list<const char*> keys, const Json& type) {
  for (const char* const key : keys) properties[key] = type;
}

// What every kind of case may have.
void add_notes(Json& properties) {
  add_each(properties, {"$schema", "name", "note", "source"}, of_type("string"));
  properties.update({{"profile", schema(Profile{})},
                     {"expect", defined("outcome")},
                     {"failure", defined("failure")},
                     {"passes", schema(true)},
                     {"runs", defined("integer")},
                     {"after", array_of(defined("any"), kMaxListLength)}});
}

// What a case or a step with this op looks like.
template <class Call>
Json call_schema(decltype(Call::op) op) {
  constexpr bool kIsCase = std::same_as<Call, Case>;
  std::vector<std::string_view> required;
  if (!kIsCase || op != defaults_of<Call>().op) required.emplace_back("op");
  Json properties{{"op", {{"const", op}}}};
  Call::for_each_member([&](CallField field, auto member) {
    const auto& absent = defaults_of<Call>().*member;
    const std::string_view key = name_of(field);
    if (spec_of(op).required.has(field)) required.push_back(key);
    if (spec_of(op).takes(field)) {
      properties[key] = schema(absent);
      if (field == CallField::BufferBytes || field == CallField::Count) {
        properties[key]["minimum"] = 0;
      }
    } else if (kIsCase) {
      properties[key]["const"] = absent;
    }
  });
  if (kIsCase) {
    properties["data"] = schema(DataUse{});
    properties["passes_with"] = schema(std::vector<std::string>());
    add_notes(properties);
  }
  return object_of(required, properties);
}

template <class Call>
Json any_call() {
  return {{"oneOf", json_list(kAll<decltype(Call::op)>, call_schema<Call>)}};
}

Json tensor_schema(Json properties) {
  properties.update({{"dtype", defined("dtype")}, {"elements", schema(std::vector<double>())}});
  add_each(properties, {"sizes", "dim_order", "strides", "repeats"}, defined("list"));
  add_each(properties, {"storage_offset", "seed"}, defined("integer"));
  add_each(properties, {"min", "max"}, defined("float"));
  return object_of({"sizes"}, properties);
}

Json call_tensor_schema() {
  Json properties;
  add_each(properties, {"written", "optional", "conjugate", "negative", "fenced"}, schema(true));
  return tensor_schema(properties);
}

Json operator_call_schema() {
  Json properties{{"op", {{"const", "call"}}}};
  add_each(properties, {"filler", "threads"}, defined("integer"));
  add_each(properties, {"args", "out"}, array_of(defined("argument"), kMaxCallTensors));
  add_each(properties, {"operator", "schema"}, of_type("string"));
  add_notes(properties);
  return object_of({"op", "operator"}, properties);
}

// `tensor` is what an object among the arguments must be.
Json argument_schema(const Json& tensor, std::string_view own_name) {
  return {{"anyOf",
           {{{"type", word_list("null", "boolean", "number", "string")}},
            object_of({"float"}, {{"float", defined("float")}}),
            tensor,
            array_of(defined(own_name), kMaxListLength)}}};
}

Json program_schema() {
  const auto list_of = [](const Json& item) { return array_of(item, ProgramCase::kMostValues); };
  const Json node = object_of({"operator"}, {{"operator", of_type("string")},
                                             {"args", list_of(defined("operand"))},
                                             {"result", defined("integer")}});
  Json properties{{"op", {{"const", "program"}}},
                  {"inputs", list_of(defined("input"))},
                  {"nodes", list_of(node)},
                  {"outputs", list_of(defined("integer"))},
                  {"second_call", list_of({{"anyOf", {of_type("null"), defined("input")}}})},
                  {"quantize", schema(Quantization{})},
                  {"backward", schema(true)}};
  add_notes(properties);
  properties.erase("profile");
  properties.erase("expect");
  return object_of({"op", "inputs", "nodes", "outputs"}, properties);
}

Json failure_schema() {
  Json properties{{"symptom", schema(Symptom{})},
                  {"reason", schema(Reason{})},
                  {"calls", schema(std::vector<std::string>())},
                  {"field", of_type("string")}};
  add_each(properties, {"row_major", "intermittent"}, schema(true));
  return object_of({"symptom", "calls"}, properties);
}

Json outcome_schema() {
  Json properties;
  Outcome::for_each_member(
      [&](const char* key, auto member) { properties[key] = schema(Outcome{}.*member); });
  return object_of({}, properties);
}

}  // namespace

std::string case_schema() {
  const Json definitions{
      {"integer", {{"type", "integer"}, {"minimum", INT64_MIN}, {"maximum", INT64_MAX}}},
      {"float", {{"anyOf", {of_type("number"), one_of(word_list("inf", "-inf", "nan"))}}}},
      {"list", array_of(defined("integer"), kMaxListLength)},
      {"dtype", one_of(kNames<ScalarType>)},
      {"any", {{"oneOf", {defined("case"), defined("call"), defined("program")}}}},
      {"argument", argument_schema(defined("tensor"), "argument")},
      {"tensor", call_tensor_schema()},
      {"operand",
       argument_schema(object_of({"value"}, {{"value", defined("integer")}}), "operand")},
      {"input", tensor_schema({{"role", schema(InputRole{})}, {"shares", defined("integer")}})},
      {"program", program_schema()},
      {"call", operator_call_schema()},
      {"case", any_call<Case>()},
      {"step", any_call<Step>()},
      {"failure", failure_schema()},
      {"outcome", outcome_schema()}};
  const Json whole{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                   {"title", "layoutcheck cases"},
                   {"description",
                    "One case or an array of them. Each line of JSON Lines is one case. "
                    "`layoutcheck schema` prints this file."},
                   {"oneOf", {defined("any"), {{"type", "array"}, {"items", defined("any")}}}},
                   {"$defs", definitions}};
  return whole.dump(2) + '\n';
}

}  // namespace layoutcheck
