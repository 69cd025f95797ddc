#include "layoutcheck/formats/case_fields.h"

#include <algorithm>
#include <ranges>

#include "layoutcheck/formats/call_fields.h"
#include "layoutcheck/formats/foreign_layout.h"
#include "layoutcheck/formats/program_fields.h"

namespace layoutcheck {
namespace {

constexpr auto kAliases = std::to_array<KeyAlias>({
    {"shape", "sizes"},
    {"size", "sizes"},
    {"dims", "sizes"},
    {"stride", "strides"},
    {"stridebytes", "byte_strides"},
    {"stridesinbytes", "byte_strides"},
    {"dimordering", "dim_order"},
    {"order", "dim_order"},
    {"scalartype", "dtype"},
    {"datatype", "dtype"},
    {"type", "dtype"},
    {"offset", "storage_offset"},
    {"shapedynamism", "dynamism"},
    {"nbytes", "buffer_bytes"},
    {"buffersize", "buffer_bytes"},
    {"steps", "then"},
    {"expected", "expect"},
    {"fillvalue", "value"},
});

// The keys of a type's fields, between some others.
template <class Object>
std::vector<std::string_view> keys_of(std::vector<std::string_view> keys = {},
                                      std::initializer_list<std::string_view> rare = {}) {
  Object::for_each_member([&]<class Key>(Key key, auto) {
    if constexpr (Named<Key>) {
      keys.push_back(name_of(key));
    } else {
      keys.emplace_back(key);
    }
  });
  keys.insert(keys.end(), rare);
  return keys;
}

void read_step(const Json& object, const UnknownKeySink& unknown, Step& step);

// Reads each field of a case or a step, whose op is set.
template <class Call>
void read_fields(const JsonMembers& members, const UnknownKeySink& unknown, Call& call) {
  const CallSpec& spec = spec_of(call.op);
  Call::for_each_member([&]<class Value>(CallField field, Value Call::* member) {
    const std::string_view key = name_of(field);
    if (!members.has(key)) {
      if (spec.required.has(field)) throw InputError(fmt::format("{} needs \"{}\"", call.op, key));
      return;
    }
    if (!spec.takes(field)) {
      if (std::same_as<Call, Step>) {
        throw InputError(fmt::format("{} takes no \"{}\"", call.op, key));
      }
      // Words such as "count" and "value" are common in other tools' records. A layout field is
      // read, and `find_flaw` then refuses any value but its default.
      if (field >= CallField::Value && field <= CallField::High) {
        if (unknown) unknown(key);
        return;
      }
    }
    members.visit(key, [&](const Json& value) {
      if constexpr (std::same_as<Value, std::vector<Step>>) {
        for (const Json& step : json_entries(value, kMaxSteps)) {
          read_step(step, unknown, (call.*member).emplace_back());
        }
      } else if (field == CallField::DimOrder &&
                 (std::same_as<Call, Case> || !call.sizes.empty())) {
        read_order(value, call.sizes.size(), call.dim_order);
      } else {
        read_json(value, call.*member);
      }
    });
  });
}

void read_step(const Json& object, const UnknownKeySink& unknown, Step& step) {
  static const auto kKeys = keys_of<Step>({"op"});
  // PyTorch's and NumPy's words for the arguments of a view. Elsewhere "dims" means the sizes.
  static constexpr auto kViewAliases = std::to_array<KeyAlias>({{"shape", "sizes"},
                                                                {"size", "sizes"},
                                                                {"stride", "strides"},
                                                                {"dims", "axes"},
                                                                {"order", "axes"},
                                                                {"axis", "dim"},
                                                                {"stop", "end"}});
  const auto refuse_layout_key = [&](std::string_view key) {
    const std::string folded = fold(key);
    if (folded == "storageoffset" || folded == "memoryformat" ||
        std::ranges::count(kAliases, folded, &KeyAlias::folded) > 0) {
      throw InputError(fmt::format("{} takes no {}{}", step.op, quote(key),
                                   folded.ends_with("offset") && step.op == StepOp::AsStrided
                                       ? R"(: give "offset_increment")"
                                       : ""));
    }
    if (unknown) unknown(key);
  };
  if (!JsonMembers(object, {kKeys, kViewAliases}, nullptr).read("op", step.op)) {
    throw InputError("a step needs an \"op\"");
  }
  if (object.contains("expect")) {
    throw InputError(R"("expect" goes with the whole case, and not with a step)");
  }
  if (!follows_pytorch(step.op)) {
    return read_fields(JsonMembers(object, {kKeys, kAliases}, unknown), unknown, step);
  }
  read_fields(JsonMembers(object, {kKeys, kViewAliases}, refuse_layout_key), unknown, step);
}

// A view needs strides, where the other ops can work them out.
void make_view(Case& test) {
  test.op = Op::View;
  const Dims order = test.dim_order.empty() ? Dims::iota(test.sizes.size()) : test.dim_order;
  if (!test.strides.empty() || !std::ranges::is_permutation(order, Dims::iota(test.sizes.size()))) {
    return;
  }
  test.strides = test.sizes;
  std::int64_t stride = 1;
  for (const std::int64_t dim : std::views::reverse(order)) {
    test.strides[dim] = stride;
    // The count of elements then overflows too, and is refused.
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(test.sizes[dim], 1), &stride)) {
      stride = 0;
    }
  }
}

std::span<const std::string_view> outcome_keys() {
  static const auto kKeys = keys_of<Outcome>();
  return kKeys;
}

// A request for the list of a target's operators counts as a call with no name.
enum class Request : std::uint8_t { None, Call, Operators, Program };

Request request_of(const Json& object) {
  if (!object.is_object()) return Request::None;
  const auto op = object.find("op");
  const std::string_view text = op != object.end() && op->is_string() ? json_text(*op) : "";
  if (text == "call") return Request::Call;
  if (fold(text) == "program" ||
      (text.empty() && object.contains("nodes") && object.contains("inputs"))) {
    return Request::Program;
  }
  if (text == "operators") return Request::Operators;
  if (!object.contains("operator") || !object.contains("args")) return Request::None;
  if (text.empty() || fold(text) == "call") return Request::Call;
  if (object.contains("sizes")) return Request::None;
  throw InputError(
      fmt::format(R"(op: a case with an "operator" has the op "call", and not {})", quote(text)));
}

SavedFailure read_failure(const Json& object, const UnknownKeySink& unknown) {
  static constexpr auto kKeys =
      word_list("symptom", "reason", "calls", "row_major", "intermittent", "field");
  const JsonMembers members(object, {kKeys}, unknown);
  SavedFailure failure;
  if (!members.read("symptom", failure.symptom) || !members.read("calls", failure.calls) ||
      failure.calls.empty()) {
    throw InputError(R"(it needs a "symptom", and the "calls" that have it)");
  }
  members.read("reason", failure.reason);
  members.read("row_major", failure.is_row_major);
  members.read("intermittent", failure.is_intermittent);
  members.read("field", failure.field);
  return failure;
}

void read_sequence(const JsonMembers& members, const UnknownKeySink& unknown, Sequence& sequence) {
  members.read("runs", sequence.runs);
  if (sequence.runs < 1 || sequence.runs > kMaxRuns) {
    throw InputError(fmt::format("runs: expected a count from 1 to {}", kMaxRuns));
  }
  members.visit("after", [&](const Json& list) {
    for (const Json& entry : json_entries(list, kMaxListLength)) {
      SavedCase earlier;
      read_case(entry, unknown, earlier);
      if (!earlier.sequence.is_alone()) throw InputError("a case here has no sequence of its own");
      sequence.after.push_back(earlier.test);
    }
  });
}

// What every kind of case may have.
void read_notes(const JsonMembers& members, const UnknownKeySink& unknown, SavedCase& saved) {
  members.visit("expect", [&](const Json& value) {
    const auto refuse_result_key = [&](std::string_view key) {
      constexpr auto kResultKeys = word_list("bytestrides", "byteoffset", "memoryformat", "typestr",
                                             "values", "value", "data");
      if (std::ranges::contains(kResultKeys, fold(key))) {
        throw InputError(quote(key) + " is no field of an outcome, so it cannot be compared");
      }
      if (unknown) unknown(key);
    };
    const JsonMembers expected(value, {outcome_keys(), kAliases}, refuse_result_key);
    Outcome& expect = saved.expect.emplace();
    Outcome::for_each_member(
        [&](const char* key, auto member) { expected.read(key, expect.*member); });
  });
  members.read("name", saved.name);
  members.read("note", saved.note);
  members.read("source", saved.source);
  members.read("passes", saved.passes);
  members.visit("failure",
                [&](const Json& value) { saved.failure = read_failure(value, unknown); });
  read_sequence(members, unknown, saved.sequence);
}

}  // namespace

std::span<const KeyAlias> key_aliases() { return kAliases; }

void read_order(const Json& value, std::size_t rank, Dims& order) {
  const std::string letter = value.is_string() ? fold(json_text(value)) : "";
  if (letter != "c" && letter != "f") return read_json(value, order);
  order = Dims::iota(rank);
  if (letter == "f") std::ranges::reverse(order);
}

void read_case(const Json& object, const UnknownKeySink& unknown, SavedCase& saved) {
  const Request kind = request_of(object);
  if (kind == Request::Program) {
    static constexpr auto kProgramKeys = word_list(
        "op", "inputs", "nodes", "outputs", "second_call", "quantize", "backward", "expect", "name",
        "note", "source", "$schema", "failure", "passes", "runs", "after");
    const JsonMembers members(object, {kProgramKeys}, unknown);
    if (members.has("expect")) {
      throw InputError(R"(a program takes no "expect": it is compared with eager PyTorch)");
    }
    read_program_case(members, unknown, saved.test.emplace<ProgramCase>());
    return read_notes(members, unknown, saved);
  }
  if (kind != Request::None) {
    static constexpr auto kCallKeys = word_list(
        "profile", "op", "operator", "args", "out", "schema", "filler", "threads", "expect", "name",
        "note", "source", "$schema", "failure", "passes", "runs", "after");
    const JsonMembers members(object, {kCallKeys}, unknown);
    OperatorCall& call = saved.test.emplace<OperatorCall>();
    saved.has_profile = members.read("profile", call.profile);
    if (kind == Request::Call) read_call(members, unknown, call);
    return read_notes(members, unknown, saved);
  }
  static const auto kKeys = keys_of<Case>(
      {"profile", "op"}, {"data", "expect", "name", "note", "source", "passes_with", "byte_strides",
                          "byte_offset", "data_offsets", "memory_format", "typestr", "version",
                          "descr", "$schema", "failure", "passes", "runs", "after"});
  const JsonMembers members(object, {kKeys, kAliases}, unknown);
  if (!members.has("sizes")) throw InputError("the case has no \"sizes\"");
  Case& test = saved.tensor_case();
  saved.has_profile = members.read("profile", test.profile);
  members.read("op", test.op);
  read_fields(members, unknown, test);
  saved.spelling = read_foreign_layout(members, test);
  if (test.storage_offset != 0 && !members.has("op")) make_view(test);
  if (const auto flaw = find_flaw(test)) throw InputError(fmt::format("{} {}", test.op, *flaw));

  read_notes(members, unknown, saved);
  members.visit("data", [&](const Json& value) {
    // In NumPy's array interface, "data" is the address.
    if (value.is_string()) saved.data = from_name<DataUse>(json_text(value));
  });
}

void read_target_outcome(const Json& object, Outcome& outcome) {
  static constexpr std::array kShape{KeyAlias{"shape", "sizes"}};
  const JsonMembers members(object, {outcome_keys(), kShape, true}, nullptr);
  if (!members.has("verdict")) throw InputError("there is no \"verdict\"");
  outcome.clear();
  // A target that outlives the code it tests, as the host of a WebAssembly module does, may say so.
  members.visit("verdict", [&](const Json& value) {
    if (value == name_of(Verdict::Crash)) outcome.verdict = Verdict::Crash;
  });
  if (outcome.verdict) {
    if (!members.read("reason", outcome.message)) outcome.message = "says that it crashed";
    return;
  }
  Outcome::for_each_member([&](std::string_view key, auto member) {
    if (key != "reason") members.read(key, outcome.*member);
  });
  // A target may give its reason in its own words.
  if (members.read("reason", outcome.message)) outcome.reason = from_name<Reason>(outcome.message);
  if (outcome.reason) outcome.message.clear();
}

}  // namespace layoutcheck
