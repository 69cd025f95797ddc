#include "layoutcheck/formats/case_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

// Written directly, since building a JSON tree for each case would halve the rate of a target.

namespace layoutcheck {
namespace {

void put(std::string& out, std::int64_t value) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}
void put(std::string& out, bool value) { out += value ? "true" : "false"; }
void put(std::string& out, const std::string& text) { out += json_string(text); }
void put(std::string& out, Device device) {
  out.append("\"").append(format_as(device)).append("\"");
}
void put(std::string& out, Digest digest) {
  out += fmt::format("\"{:016x}\"", std::to_underlying(digest));
}
void put(std::string& out, const Outcome& outcome) { append_json(out, outcome); }
void put(std::string& out, const Step& step);

// Always with a point or an exponent, so that it reads back as a float. JSON has no infinity.
void put(std::string& out, double value) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  out += nlohmann::json(std::clamp(value, -kLargest, kLargest)).dump();
}

void put(std::string& out, const Scalar& value) {
  std::visit([&](auto number) { put(out, number); }, value);
}

template <Named Enum>
void put(std::string& out, Enum value) {
  out.append("\"").append(name_of(value)).append("\"");
}

template <std::ranges::range List>
void put(std::string& out, const List& list) {
  out += '[';
  for (const auto& item : list) {
    if (out.back() != '[') out += ',';
    put(out, item);
  }
  out += ']';
}

void put(std::string& out, ValueRange range) { put(out, std::array{range.min, range.max}); }

// Writes the members of one object.
class Members {
 public:
  explicit Members(std::string& out) : out_(out) { out_ += '{'; }
  void close() { out_ += '}'; }

  template <class Value>
  void add(std::string_view key, const Value& value) {
    out_.append(out_.back() == '{' ? "\"" : ",\"").append(key).append("\":");
    put(out_, value);
  }
  template <class Value>
  void add(std::string_view key, const std::optional<Value>& value) {
    if (value) add(key, *value);
  }
  template <class Value>
  void add_unless_empty(std::string_view key, const Value& value) {
    if (!value.empty()) add(key, value);
  }

 private:
  std::string& out_;
};

void put(std::string& out, const Step& step) {
  Members members(out);
  members.add("op", step.op);
  if (step.op == StepOp::Resize || !step.sizes.empty()) members.add("sizes", step.sizes);
  members.add_unless_empty("dim_order", step.dim_order);
  members.add_unless_empty("strides", step.strides);
  members.add("dtype", step.dtype);
  if (step.op == StepOp::To) members.add("device", step.device);
  members.close();
}

void add_case(Members& members, const Case& test) {
  members.add("profile", test.profile);
  members.add("op", test.op);
  members.add("sizes", test.sizes);
  members.add_unless_empty("dim_order", test.dim_order);
  members.add_unless_empty("strides", test.strides);
  members.add("dtype", test.dtype);
  members.add("buffer_bytes", test.buffer_bytes);
  if (test.storage_offset != 0) members.add("storage_offset", test.storage_offset);
  if (test.dynamism != Dynamism::Bound) members.add("dynamism", test.dynamism);
  if (test.op == Op::Full) members.add("value", test.value);
  if (test.op == Op::FromValues) {
    members.add("source_dtype", test.source_dtype);
    members.add("count", test.count);
  }
  if (test.op == Op::Randint) {
    members.add("low", test.low);
    members.add("high", test.high);
  }
  members.add_unless_empty("then", test.then);
}

}  // namespace

void append_json(std::string& out, const Case& test, DataUse data) {
  Members members(out);
  add_case(members, test);
  if (data != DataUse::Digest) members.add("data", data);
  members.close();
}

void append_json(std::string& out, const SavedCase& saved) {
  Members members(out);
  members.add_unless_empty("name", saved.name);
  add_case(members, saved.test);
  members.add_unless_empty("note", saved.note);
  members.add_unless_empty("source", saved.source);
  members.add("expect", saved.expect);
  members.close();
}

void append_json(std::string& out, const Outcome& outcome) {
  Members members(out);
  members.add("verdict", outcome.verdict);
  members.add("step", outcome.step);
  if (outcome.reason) {
    members.add("reason", outcome.reason);
  } else {
    members.add_unless_empty("reason", outcome.message);
  }
  members.add("sizes", outcome.sizes);
  members.add("dim_order", outcome.dim_order);
  members.add("strides", outcome.strides);
  members.add("numel", outcome.numel);
  members.add("nbytes", outcome.nbytes);
  members.add("dtype", outcome.dtype);
  members.add("device", outcome.device);
  members.add("digest", outcome.digest);
  members.add_unless_empty("earlier_digests", outcome.earlier_digests);
  members.add("range", outcome.range);
  members.add("elements", outcome.elements);
  members.add("overflow", outcome.overflow);
  members.close();
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace layoutcheck
