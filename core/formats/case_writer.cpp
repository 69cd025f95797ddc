#include "layoutcheck/formats/case_writer.h"

#include <cmath>

namespace layoutcheck {
namespace {

// A field with its default value is left out, except a step's number, so that a target need not
// know its default.
template <class Call>
void add_call(JsonObject& object, const Call& call) {
  object.add("op", call.op);
  for_each_field(call, [&]<class Value>(CallField field, const Value& value, const Value& absent) {
    constexpr bool kIsStepNumber = std::same_as<Call, Step> && std::same_as<Value, std::int64_t>;
    if (kIsStepNumber || spec_of(call.op).required.has(field) || value != absent) {
      object.add(name_of(field), value);
    }
  });
}

void append_tensor(std::string& out, const OperatorCall& call, TensorId id, bool is_out) {
  const CallTensor& tensor = call[id];
  const auto& absent = defaults_of<CallTensor>();
  JsonObject object(out);
  object.add("sizes", tensor.sizes)
      .add_if_set("dim_order", tensor.dim_order)
      .add_if_set("strides", tensor.strides);
  if (tensor.storage_offset != 0) object.add("storage_offset", tensor.storage_offset);
  object.add("dtype", tensor.dtype).add_if_set("elements", tensor.elements);
  if (tensor.min != absent.min || tensor.max != absent.max) {
    object.add("min", tensor.min).add("max", tensor.max);
  }
  if (std::cmp_not_equal(tensor.seed, std::to_underlying(id))) object.add("seed", tensor.seed);
  object.add_if_set("repeats", tensor.repeats);
  if (tensor.written && !is_out) object.add("written", true);
  if (tensor.optional) object.add("optional", true);
}

void append_arguments(std::string& out, const OperatorCall& call, const Argument::List& list,
                      bool is_out) {
  out += '[';
  for (const Argument& argument : list) {
    if (out.back() != '[') out += ',';
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::same_as<Value, std::monostate>) {
            out += "null";
          } else if constexpr (std::same_as<Value, TensorId>) {
            append_tensor(out, call, value, is_out);
          } else if constexpr (std::same_as<Value, Argument::List>) {
            append_arguments(out, call, value, is_out);
          } else if constexpr (std::same_as<Value, double>) {
            // As plain text it could be taken for a string argument.
            std::isfinite(value) ? append_json(out, value)
                                 : void(JsonObject(out).add("float", value));
          } else {
            append_json(out, value);
          }
        },
        argument.value);
  }
  out += ']';
}

void add_operator_call(JsonObject& object, const OperatorCall& call) {
  object.add("profile", call.profile).add("op", call.name.empty() ? "operators" : "call");
  if (call.name.empty()) return;
  object.add("operator", call.name).add_if_set("schema", call.schema);
  append_arguments(object.member("args"), call, call.args, false);
  if (!call.out.empty()) append_arguments(object.member("out"), call, call.out, true);
  if (call.filler != OperatorCall::kDefaultFiller) object.add("filler", call.filler);
}

}  // namespace

void append_json(std::string& out, const OperatorCall& call) {
  JsonObject object(out);
  add_operator_call(object, call);
}

void append_json(std::string& out, const AnyCase& test) {
  std::visit([&](const auto& either) { append_json(out, either); }, test);
}

void append_json(std::string& out, const Step& step) {
  JsonObject object(out);
  add_call(object, step);
}

void append_json(std::string& out, const Case& test, DataUse data) {
  JsonObject object(out);
  add_call(object.add("profile", test.profile), test);
  if (data != DataUse::Digest) object.add("data", data);
}

void append_json(std::string& out, const SavedCase& saved) {
  JsonObject object(out);
  object.add_if_set("name", saved.name);
  saved.call ? add_operator_call(object, *saved.call)
             : add_call(object.add("profile", saved.test.profile), saved.test);
  object.add_if_set("note", saved.note).add_if_set("source", saved.source);
  object.add_if_set("expect", saved.expect);
  if (const auto& failure = saved.failure) {
    JsonObject failed(object.member("failure"));
    failed.add("symptom", failure->symptom).add_if_set("reason", failure->reason);
    failed.add("calls", failure->calls);
    if (failure->is_row_major) failed.add("row_major", true);
    if (failure->is_intermittent) failed.add("intermittent", true);
  }
  if (saved.passes) object.add("passes", true);
  if (saved.sequence.runs != 1) object.add("runs", saved.sequence.runs);
  object.add_if_set("after", saved.sequence.after);
}

void append_json(std::string& out, const Outcome& outcome) {
  JsonObject object(out);
  Outcome::for_each_member([&](std::string_view key, auto member) {
    object.add_if_set(key, outcome.*member);
    if (key == "reason" && !outcome.reason) object.add_if_set(key, outcome.message);
  });
}

}  // namespace layoutcheck
