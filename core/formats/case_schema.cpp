#include "layoutcheck/formats/case_schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/model/case.h"

namespace layoutcheck {
namespace {

std::string one_of(std::span<const std::string_view> words) {
  return fmt::format(R"({{"enum":{}}})", to_json(words));
}

std::string list_of(std::string_view item, std::size_t most) {
  return fmt::format(R"({{"type":"array","items":{},"maxItems":{}}})", item, most);
}

// Each overload gives the schema of its argument's type.
std::string schema(std::int64_t) { return R"({"$ref":"#/$defs/integer"})"; }
std::string schema(double) { return R"({"$ref":"#/$defs/float"})"; }
std::string schema(const Scalar&) { return R"({"type":"number"})"; }
std::string schema(bool) { return R"({"type":"boolean"})"; }
std::string schema(const Dims&) { return R"({"$ref":"#/$defs/list"})"; }
std::string schema(ScalarType) { return R"({"$ref":"#/$defs/dtype"})"; }
std::string schema(Device) {
  return R"j({"type":"string","pattern":"^(cpu|cuda(:[0-9]{1,3})?)$"})j";
}
std::string schema(Digest) { return R"({"type":"string","pattern":"^[0-9a-f]{16}$"})"; }
std::string schema(ValueRange) { return list_of(schema(0.0), 2).insert(1, R"("minItems":2,)"); }
std::string schema(Verdict) { return one_of(std::span(kNames<Verdict>).first(kTargetVerdicts)); }
std::string schema(const std::string&) { return R"({"type":"string"})"; }
std::string schema(const CallResult&) { return R"({"type":"object"})"; }
std::string schema(const std::vector<Step>&) {
  return list_of(R"({"$ref":"#/$defs/step"})", kMaxSteps);
}
template <Named Enum>
std::string schema(Enum) {
  return one_of(kNames<Enum>);
}
template <class Value>
std::string schema(const std::vector<Value>&) {
  return list_of(schema(Value{}), kMaxCaseBytes);
}
template <class Value>
std::string schema(const std::optional<Value>&) {
  return schema(Value{});
}

std::string object_of(const std::vector<std::string_view>& required, const auto& add_properties) {
  std::string text;
  {
    JsonObject object(text);
    object.add("type", "object").add("required", required).add("additionalProperties", false);
    JsonObject properties(object.member("properties"));
    add_properties(properties);
  }
  return text;
}

// What both kinds of case may have.
void add_notes(JsonObject& properties) {
  for (const char* const key : {"$schema", "name", "note", "source"}) {
    properties.member(key) += schema(std::string());
  }
  properties.member("profile") += schema(Profile{});
  properties.member("expect") += R"({"$ref":"#/$defs/outcome"})";
  properties.member("failure") += R"({"$ref":"#/$defs/failure"})";
  properties.member("passes") += schema(true);
  properties.member("runs") += schema(std::int64_t{});
  properties.member("after") += list_of(R"({"$ref":"#/$defs/any"})", kMaxListLength);
}

std::string failure_schema() {
  return object_of({"symptom", "calls"}, [](JsonObject& properties) {
    properties.member("symptom") += schema(Symptom{});
    properties.member("reason") += schema(Reason{});
    properties.member("calls") += schema(std::vector<std::string>());
    for (const char* const key : {"row_major", "intermittent"}) {
      properties.member(key) += schema(true);
    }
  });
}

// What a case or a step with this op looks like.
template <class Call>
std::string call_schema(decltype(Call::op) op) {
  constexpr bool kIsCase = std::same_as<Call, Case>;
  std::vector<std::string_view> required;
  if (!kIsCase || op != defaults_of<Call>().op) required.emplace_back("op");
  for (const CallField field : kAll<CallField>) {
    if (spec_of(op).required.has(field)) required.push_back(name_of(field));
  }
  return object_of(required, [&](JsonObject& properties) {
    JsonObject(properties.member("op")).add("const", op);
    Call::for_each_member([&](CallField field, auto member) {
      const auto& absent = defaults_of<Call>().*member;
      if (spec_of(op).takes(field) &&
          (field == CallField::BufferBytes || field == CallField::Count)) {
        properties.member(name_of(field)) += schema(absent).insert(1, R"("minimum":0,)");
      } else if (spec_of(op).takes(field)) {
        properties.member(name_of(field)) += schema(absent);
      } else if (kIsCase) {
        JsonObject(properties.member(name_of(field))).add("const", absent);
      }
    });
    if (!kIsCase) return;
    properties.member("data") += schema(DataUse{});
    properties.member("passes_with") += schema(std::vector<std::string>());
    add_notes(properties);
  });
}

template <class Call>
std::string any_call() {
  return fmt::format(
      "{{\"oneOf\":[\n      {}\n    ]}}",
      fmt::join(kAll<decltype(Call::op)> | std::views::transform(call_schema<Call>), ",\n      "));
}

std::string tensor_schema() {
  return object_of({"sizes"}, [](JsonObject& properties) {
    for (const char* const key : {"sizes", "dim_order", "strides", "repeats"}) {
      properties.member(key) += schema(Dims{});
    }
    for (const char* const key : {"storage_offset", "seed"}) {
      properties.member(key) += schema(std::int64_t{});
    }
    for (const char* const key : {"min", "max"}) properties.member(key) += schema(0.0);
    for (const char* const key : {"written", "optional"}) properties.member(key) += schema(true);
    properties.member("dtype") += schema(ScalarType{});
    properties.member("elements") += schema(std::vector<double>());
  });
}

std::string operator_call_schema() {
  return object_of({"op", "operator"}, [](JsonObject& properties) {
    JsonObject(properties.member("op")).add("const", "call");
    for (const char* const key : {"args", "out"}) {
      properties.member(key) += list_of(R"({"$ref":"#/$defs/argument"})", kMaxCallTensors);
    }
    for (const char* const key : {"operator", "schema"}) {
      properties.member(key) += schema(std::string());
    }
    properties.member("filler") += schema(std::int64_t{});
    add_notes(properties);
  });
}

}  // namespace

std::string case_schema() {
  const std::string outcome = object_of({}, [](JsonObject& properties) {
    Outcome::for_each_member(
        [&](const char* key, auto member) { properties.member(key) += schema(Outcome{}.*member); });
  });
  return fmt::format(R"({{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "layoutcheck cases",
  "description": "One case or an array of them. Each line of JSON Lines is one case. `layoutcheck schema` prints this file.",
  "oneOf": [{{"$ref": "#/$defs/any"}}, {{"type": "array", "items": {{"$ref": "#/$defs/any"}}}}],
  "$defs": {{
    "integer": {{"type":"integer","minimum":{},"maximum":{}}},
    "float": {{"anyOf":[{{"type":"number"}},{{"enum":["inf","-inf","nan"]}}]}},
    "list": {},
    "dtype": {},
    "any": {{"oneOf":[{{"$ref":"#/$defs/case"}},{{"$ref":"#/$defs/call"}}]}},
    "argument": {{"anyOf":[{{"type":["null","boolean","number","string"]}},{{"type":"object","required":["float"],"properties":{{"float":{{"$ref":"#/$defs/float"}}}},"additionalProperties":false}},{{"$ref":"#/$defs/tensor"}},{{"type":"array","items":{{"$ref":"#/$defs/argument"}}}}]}},
    "tensor": {},
    "call": {},
    "case": {},
    "step": {},
    "failure": {},
    "outcome": {}
  }}
}}
)",
                     INT64_MIN, INT64_MAX, list_of(schema(std::int64_t{}), kMaxListLength),
                     one_of(kNames<ScalarType>), tensor_schema(), operator_call_schema(),
                     any_call<Case>(), any_call<Step>(), failure_schema(), outcome);
}

}  // namespace layoutcheck
