#include "layoutcheck/formats/json_reader.h"

#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace layoutcheck {
namespace {

void expect(bool is_right, std::string_view wanted, const Json& value) {
  constexpr auto kTypes =
      word_list("null", "boolean", "boolean", "object", "array", "string", "number");
  if (!is_right) {
    throw InputError(fmt::format("expected {}, and found {}", wanted, kTypes[value.GetType()]));
  }
}

// The value of an enum, given by its number.
template <Named Enum>
Enum numbered(const Json& value, std::string_view what) {
  std::int64_t number = 0;
  read_json(value, number);
  if (number < 0 || std::cmp_greater_equal(number, kCountOf<Enum>)) {
    throw InputError(fmt::format("{} is not the number of a {}", number, what));
  }
  return static_cast<Enum>(number);
}

bool nests_too_deep(const Json& value, std::size_t room) {
  if (!value.IsArray() && !value.IsObject()) return false;
  if (room == 0) return true;
  return value.IsArray() ? std::ranges::any_of(
                               value.GetArray(),
                               [&](const Json& entry) { return nests_too_deep(entry, room - 1); })
                         : std::ranges::any_of(value.GetObject(), [&](const Json::Member& member) {
                             return nests_too_deep(member.value, room - 1);
                           });
}

// The path from a member to a key in it that gives part of a layout, such as `layout.strides`.
std::optional<std::string> find_layout_key(std::string_view key, const Json& value) {
  constexpr auto kLayoutWords =
      word_list("stride", "dimorder", "memoryformat", "storageoffset", "byteoffset");
  const std::string folded = fold(key);
  const auto is_in_key = [&](std::string_view word) { return folded.contains(word); };
  const bool names_sizes = value.IsArray() && (folded == "sizes" || folded == "shape");
  if (!value.IsNull() && !value.IsBool() &&
      (names_sizes || std::ranges::any_of(kLayoutWords, is_in_key))) {
    return std::string(key);
  }
  if (value.IsObject()) {
    for (const Json::Member& member : value.GetObject()) {
      if (const auto path = find_layout_key(json_text(member.name), member.value)) {
        return fmt::format("{}.{}", key, *path);
      }
    }
  } else if (value.IsArray()) {
    for (const Json& entry : value.GetArray()) {
      if (auto path = find_layout_key(key, entry)) return path;
    }
  }
  return std::nullopt;
}

// Returns the known key that a member's name stands for, or null after telling `unknown`.
const std::string_view* match_key(const Json::Member& member, const JsonKeys& keys,
                                  const UnknownKeySink& unknown) {
  const std::string_view typed = json_text(member.name);
  auto found = std::ranges::find(keys.known, typed);
  if (found != keys.known.end()) return &*found;
  const std::string folded = fold(typed);
  const auto alias = std::ranges::find(keys.aliases, folded, &KeyAlias::folded);
  found = alias != keys.aliases.end() ? std::ranges::find(keys.known, alias->key)
                                      : std::ranges::find(keys.known, folded, fold);
  if (found != keys.known.end()) return &*found;

  // Keys that give no layout, and the shortest, are left out: "node" and "id" are no slips.
  const auto refuse_near_miss = [&](std::string_view spelling, std::string_view key) {
    constexpr auto kCommonWords =
        word_list("name", "note", "source", "data", "failure", "passes", "runs", "after");
    if (spelling.size() > 3 && !std::ranges::contains(kCommonWords, key) &&
        is_near_miss(folded, spelling)) {
      throw InputError(fmt::format("unknown key {}: did you mean \"{}\"?", quote(typed), key));
    }
  };
  if (alias == keys.aliases.end()) {
    for (const std::string_view key : keys.known) refuse_near_miss(fold(key), key);
    for (const KeyAlias& other : keys.aliases) {
      if (std::ranges::count(keys.known, other.key) > 0) refuse_near_miss(other.folded, other.key);
    }
  }
  if (!unknown) return nullptr;
  unknown(typed);
  if (const auto path = find_layout_key(typed, member.value)) {
    throw InputError(fmt::format(
        "{} looks like part of a layout, and is not read: give it under a key of a case, such as "
        "\"strides\", or remove it",
        quote(*path)));
  }
  return nullptr;
}

}  // namespace

JsonDocument::JsonDocument(std::string_view text) {
  using namespace rapidjson;
  constexpr unsigned kFlags =
      kParseFullPrecisionFlag | kParseCommentsFlag | kParseTrailingCommasFlag;
  unsigned char all_bits = 0;
  std::size_t brackets = 0;
  for (const char letter : text) {
    all_bits |= static_cast<unsigned char>(letter);
    brackets += letter == '[' || letter == '{' ? 1 : 0;
  }
  // Nearly every text is ASCII, and too shallow to overflow the stack of the faster, recursive
  // parser.
  if (all_bits < 0x80 && brackets < 1000) {
    auto* const copy = static_cast<char*>(pool_.Malloc(text.size() + 1));
    *std::ranges::copy(text, copy).out = '\0';
    document_.ParseInsitu<kFlags>(copy);
  } else {
    document_.Parse<kFlags | kParseValidateEncodingFlag | kParseIterativeFlag>(text.data(),
                                                                               text.size());
  }
  if (document_.HasParseError()) {
    throw JsonSyntaxError(
        fmt::format("not valid JSON: {}", GetParseError_En(document_.GetParseError())),
        document_.GetErrorOffset());
  }
}

std::string_view json_text(const Json& value) {
  expect(value.IsString(), "text", value);
  return {value.GetString(), value.GetStringLength()};
}

std::span<const Json> json_entries(const Json& value, std::size_t limit) {
  expect(value.IsArray(), "a list", value);
  if (value.Size() > limit) {
    throw InputError(
        fmt::format("the list has {} entries, and the limit is {}", value.Size(), limit));
  }
  return {value.Begin(), value.Size()};
}

void read_json(const Json& value, std::int64_t& out) {
  if (value.IsInt64() || value.IsString()) {
    out = value.IsInt64() ? value.GetInt64() : parse_integer(json_text(value));
    return;
  }
  expect(value.IsNumber(), "an integer", value);
  const double real = value.GetDouble();
  if (real != std::trunc(real)) throw InputError(fmt::format("{} is not an integer", real));
  if (std::abs(real) >= 0x1p53) {
    throw InputError(fmt::format(
        "{} {}", value.IsUint64() ? fmt::to_string(value.GetUint64()) : fmt::to_string(real),
        std::abs(real) >= 0x1p63 ? "does not fit a signed 64-bit integer"
                                 : "may have lost digits: write it as an integer"));
  }
  out = static_cast<std::int64_t>(real);
}

void read_json(const Json& value, double& out) {
  const auto not_finite = value.IsString() ? parse_not_finite(json_text(value)) : std::nullopt;
  expect(not_finite || value.IsNumber(), "a number", value);
  out = not_finite ? *not_finite : value.GetDouble();
}

void read_json(const Json& value, bool& out) {
  expect(value.IsBool(), "true or false", value);
  out = value.GetBool();
}

void read_json(const Json& value, std::string& out) {
  if (value.IsString()) {
    out = json_text(value);
    return;
  }
  if (nests_too_deep(value, kMaxNesting)) {
    throw InputError(fmt::format("brackets nest deeper than the limit of {}", kMaxNesting));
  }
  rapidjson::StringBuffer text;
  rapidjson::Writer writer(text);
  value.Accept(writer);
  out = text.GetString();
}

void read_json(const Json& value, Scalar& out) {
  value.IsDouble() ? read_json(value, out.emplace<double>())
                   : read_json(value, out.emplace<std::int64_t>());
}

void read_json(const Json& value, Dims& out) {
  if (value.IsString()) {
    out = parse_list(json_text(value));
    return;
  }
  expect(value.IsArray(), "a list such as [2, 3]", value);
  const auto entries = json_entries(value, kMaxListLength);
  out.resize_for_overwrite(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) read_json(entries[i], out[i]);
}

void read_json(const Json& value, ScalarType& out) {
  if (value.IsObject()) {
    static constexpr auto kKeys = word_list("code", "bits", "lanes");
    const JsonMembers members(value, {kKeys}, nullptr);
    std::int64_t code = 0;
    std::int64_t bits = 0;
    std::int64_t lanes = 1;
    expect(members.read("code", code) && members.read("bits", bits), "DLPack's code and bits",
           value);
    members.read("lanes", lanes);
    out = dlpack_dtype(code, bits, lanes);
    return;
  }
  out = value.IsNumber() ? numbered<ScalarType>(value, "dtype") : parse_dtype(json_text(value));
}

void read_json(const Json& value, Dynamism& out) {
  out = value.IsNumber() ? numbered<Dynamism>(value, "dynamism") : parse_dynamism(json_text(value));
}

void read_json(const Json& value, Device& out) { out = parse_device(json_text(value)); }

void read_json(const Json& value, Digest& out) {
  const std::string_view text = json_text(value);
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits, 16);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError(fmt::format("{} is not a 64-bit hexadecimal number", quote(text)));
  }
  out = Digest{bits};
}

void read_json(const Json& value, ValueRange& out) {
  expect(value.IsArray() && value.Size() == 2, "[min, max]", value);
  read_json(value[0], out.min);
  read_json(value[1], out.max);
}

void read_json(const Json& value, CallResult& out) {
  static constexpr auto kKeys = word_list("sizes", "dtype", "data");
  const JsonMembers members(value, {kKeys}, nullptr);
  const auto read_hex = [&](const Json& data) {
    const std::string_view text = json_text(data);
    out.data.resize(text.size() / 2);
    // Without branches, as most of a call's traffic is these digits.
    const auto digit = [](char letter) { return (letter & 15) + (9 * (letter >> 6 & 1)); };
    for (const char* pair = text.data(); std::byte& byte : out.data) {
      byte = static_cast<std::byte>((digit(pair[0]) * 16) + digit(pair[1]));
      pair += 2;
    }
  };
  if (!members.read("sizes", out.sizes) || !members.read("dtype", out.dtype) ||
      !members.visit("data", read_hex)) {
    throw InputError(R"(a result needs "sizes", "dtype" and "data")");
  }
  if (!out.is_whole()) {
    throw InputError(R"("data" is not two hex digits for each byte of the elements)");
  }
}

void read_json(const Json& value, Verdict& out) {
  out = static_cast<Verdict>(
      parse_word(json_text(value), std::span(kNames<Verdict>).first(kTargetVerdicts), "verdict"));
}

JsonMembers::JsonMembers(const Json& object, const JsonKeys& keys, const UnknownKeySink& unknown) {
  expect(object.IsObject(), "an object", object);
  for (const Json::Member& member : object.GetObject()) {
    const std::string_view typed = json_text(member.name);
    const std::string_view* const key = match_key(member, keys, unknown);
    if (key == nullptr || member.value.IsNull()) continue;
    const std::size_t slot =
        std::ranges::find(entries_.begin(), entries_.begin() + size_, key, &Entry::key) -
        entries_.begin();
    if (slot == size_) {
      ++size_;
    } else if (const auto earlier = json_text(entries_[slot].member->name); earlier != typed) {
      throw InputError(
          fmt::format("{} and {} both give the {}", quote(earlier), quote(typed), *key));
    } else if (!keys.may_repeat) {
      throw InputError(fmt::format("the key {} is given twice", quote(typed)));
    }
    entries_.at(slot) = {key, &member};
    present_ |= bit_of(*key);
  }
}

}  // namespace layoutcheck
