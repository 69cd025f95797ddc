#include "layoutcheck/formats/case_writer.h"

#include <cmath>

namespace layoutcheck {
namespace {

// A field with its default value is left out, except a step's number, so that a target need not
// know its default.
template <class Call>
void add_call(Json& json, const Call& call) {
  json["op"] = call.op;
  for_each_field(call, [&]<class Value>(CallField field, const Value& value, const Value& absent) {
    constexpr bool kIsStepNumber = std::same_as<Call, Step> && std::same_as<Value, std::int64_t>;
    if (kIsStepNumber || spec_of(call.op).required.has(field) || value != absent) {
      json[name_of(field)] = value;
    }
  });
}

Json tensor_json(const CallTensor& tensor, std::size_t position, bool is_out = false) {
  const auto& absent = defaults_of<CallTensor>();
  Json json = object_with_room(8);
  json["sizes"] = tensor.sizes;
  set_if_given(json, "dim_order", tensor.dim_order);
  set_if_given(json, "strides", tensor.strides);
  if (tensor.storage_offset != 0) json["storage_offset"] = tensor.storage_offset;
  json["dtype"] = tensor.dtype;
  set_if_given(json, "elements", tensor.elements);
  if (tensor.min != absent.min || tensor.max != absent.max) {
    json["min"] = tensor.min;
    json["max"] = tensor.max;
  }
  if (std::cmp_not_equal(tensor.seed, position)) json["seed"] = tensor.seed;
  set_if_given(json, "repeats", tensor.repeats);
  if (tensor.written && !is_out) json["written"] = true;
  if (tensor.optional) json["optional"] = true;
  if (tensor.is_conjugate) json["conjugate"] = true;
  if (tensor.is_negative) json["negative"] = true;
  if (tensor.is_fenced) json["fenced"] = true;
  return json;
}

Json arguments_json(const Argument::List& list,
                    const std::function<Json(TensorId)>& json_of_tensor) {
  const auto json_of = [&]<class Value>(const Value& value) -> Json {
    if constexpr (std::same_as<Value, std::monostate>) {
      return nullptr;
    } else if constexpr (std::same_as<Value, TensorId>) {
      return json_of_tensor(value);
    } else if constexpr (std::same_as<Value, Argument::List>) {
      return arguments_json(value, json_of_tensor);
    } else if constexpr (std::same_as<Value, double>) {
      // As plain text it could be taken for a string argument.
      return std::isfinite(value) ? Json(value) : Json{{"float", value}};
    } else {
      return value;
    }
  };
  return json_list(list,
                   [&](const Argument& argument) { return std::visit(json_of, argument.value); });
}

Json input_json(const ProgramInput& input, std::size_t position) {
  Json json = tensor_json(input.tensor, position);
  if (input.role != InputRole::Argument) json["role"] = input.role;
  set_if_given(json, "shares", input.shares);
  return json;
}

Json node_json(const ProgramNode& node) {
  const auto operand = [](TensorId id) { return Json{{"value", std::to_underlying(id)}}; };
  Json json{{"operator", node.name}, {"args", arguments_json(node.args, operand)}};
  if (node.result != 0) json["result"] = node.result;
  return json;
}

}  // namespace

void to_json(Json& json, const ProgramCase& program) {
  json["op"] = "program";
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    json["inputs"].push_back(input_json(program.inputs[i], i));
  }
  json["nodes"] = json_list(program.nodes, node_json);
  json["outputs"] = program.outputs;
  for (std::size_t i = 0; i < program.second_call.size(); ++i) {
    const ProgramInput& input = program.second_call[i];
    json["second_call"].push_back(input == program.inputs[i] ? Json() : input_json(input, i));
  }
  set_if_given(json, "quantize", program.quantize);
  if (program.backward) json["backward"] = true;
}

void to_json(Json& json, const OperatorCall& call) {
  json["profile"] = call.profile;
  json["op"] = call.name.empty() ? "operators" : "call";
  if (call.name.empty()) return;
  json["operator"] = call.name;
  set_if_given(json, "schema", call.schema);
  const auto list_json = [&](const Argument::List& list, bool is_out) {
    return arguments_json(
        list, [&](TensorId id) { return tensor_json(call[id], std::to_underlying(id), is_out); });
  };
  json["args"] = list_json(call.args, false);
  set_if_given(json, "out", list_json(call.out, true));
  if (call.filler != OperatorCall::kDefaultFiller) json["filler"] = call.filler;
  if (call.threads != 1) json["threads"] = call.threads;
}

void to_json(Json& json, const Step& step) { add_call(json, step); }

void to_json(Json& json, const Case& test) {
  if (json.is_null()) json = object_with_room(8);
  json["profile"] = test.profile;
  add_call(json, test);
}

void to_json(Json& json, const SavedCase& saved) {
  set_if_given(json, "name", saved.name);
  std::visit([&](const auto& test) { to_json(json, test); }, saved.test);
  set_if_given(json, "note", saved.note);
  set_if_given(json, "source", saved.source);
  set_if_given(json, "expect", saved.expect);
  if (const auto& failure = saved.failure) {
    Json& failed = json["failure"] = {{"symptom", failure->symptom}};
    set_if_given(failed, "reason", failure->reason);
    failed["calls"] = failure->calls;
    set_if_given(failed, "field", failure->field);
    if (failure->is_row_major) failed["row_major"] = true;
    if (failure->is_intermittent) failed["intermittent"] = true;
  }
  if (saved.passes) json["passes"] = true;
  if (saved.sequence.runs != 1) json["runs"] = saved.sequence.runs;
  set_if_given(json, "after", saved.sequence.after);
}

void to_json(Json& json, const Outcome& outcome) {
  json = object_with_room(12);
  Outcome::for_each_member([&](std::string_view key, auto member) {
    set_if_given(json, key, outcome.*member);
    if (key == "reason" && !outcome.reason) set_if_given(json, key, outcome.message);
  });
}

}  // namespace layoutcheck
