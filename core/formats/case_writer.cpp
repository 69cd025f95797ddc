#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

// A field with its default value is left out, except a step's number, so that a target need not
// know its default.
template <class Call>
void add_call(JsonObject& object, const Call& call) {
  object.add("op", call.op);
  for_each_field(call, [&]<class Value>(CallField field, const Value& value, const Value& absent) {
    constexpr bool kIsStepNumber = std::same_as<Call, Step> && std::same_as<Value, std::int64_t>;
    if (kIsStepNumber || spec_of(call.op).required.has(field) || value != absent)
      object.add(name_of(field), value);
  });
}

}  // namespace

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
  add_call(object.add_if_set("name", saved.name).add("profile", saved.test.profile), saved.test);
  object.add_if_set("note", saved.note).add_if_set("source", saved.source);
  object.add_if_set("expect", saved.expect);
}

void append_json(std::string& out, const Outcome& outcome) {
  JsonObject object(out);
  Outcome::for_each_member([&](std::string_view key, auto member) {
    object.add_if_set(key, outcome.*member);
    if (key == "reason" && !outcome.reason) object.add_if_set(key, outcome.message);
  });
}

}  // namespace layoutcheck
