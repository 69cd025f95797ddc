#include "layoutcheck/formats/json_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace layoutcheck {
namespace {

void expect(bool is_right, std::string_view wanted, const Json& value) {
  if (!is_right) {
    throw InputError(fmt::format("expected {}, and found {}", wanted, value.type_name()));
  }
}

const Json::object_t& members_of(const Json& object) {
  return object.get_ref<const Json::object_t&>();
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

// The path from a member to a key in it that gives part of a layout, such as `layout.strides`.
std::optional<std::string> find_layout_key(std::string_view key, const Json& value) {
  constexpr auto kLayoutWords =
      word_list("stride", "dimorder", "memoryformat", "storageoffset", "byteoffset");
  const std::string folded = fold(key);
  const auto is_in_key = [&](std::string_view word) { return folded.contains(word); };
  const bool names_sizes = value.is_array() && (folded == "sizes" || folded == "shape");
  if (!value.is_null() && !value.is_boolean() &&
      (names_sizes || std::ranges::any_of(kLayoutWords, is_in_key))) {
    return std::string(key);
  }
  if (value.is_object()) {
    for (const JsonMember& member : members_of(value)) {
      if (const auto path = find_layout_key(member.first, member.second)) {
        return fmt::format("{}.{}", key, *path);
      }
    }
  } else if (value.is_array()) {
    for (const Json& entry : value) {
      if (auto path = find_layout_key(key, entry)) return path;
    }
  }
  return std::nullopt;
}

// Returns the known key that a member's name stands for, or null after telling `unknown`.
const std::string_view* match_key(const JsonMember& member, const JsonKeys& keys,
                                  const UnknownKeySink& unknown) {
  const std::string_view typed = member.first;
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
  if (const auto path = find_layout_key(typed, member.second)) {
    throw InputError(fmt::format(
        "{} looks like part of a layout, and is not read: give it under a key of a case, such as "
        "\"strides\", or remove it",
        quote(*path)));
  }
  return nullptr;
}

}  // namespace

std::string_view json_text(const Json& value) {
  expect(value.is_string(), "text", value);
  return value.get_ref<const std::string&>();
}

std::span<const Json> json_entries(const Json& value, std::size_t limit) {
  expect(value.is_array(), "a list", value);
  if (value.size() > limit) {
    throw InputError(
        fmt::format("the list has {} entries, and the limit is {}", value.size(), limit));
  }
  return value.get_ref<const Json::array_t&>();
}

void read_json(const Json& value, std::int64_t& out) {
  if (value.type() == Json::value_t::number_integer || value.is_string()) {
    out = value.is_string() ? parse_integer(json_text(value)) : value.get<std::int64_t>();
    return;
  }
  expect(value.is_number(), "an integer", value);
  const double real = value.get<double>();
  if (real != std::trunc(real)) throw InputError(fmt::format("{} is not an integer", real));
  if (std::abs(real) >= 0x1p53) {
    throw InputError(
        fmt::format("{} {}",
                    value.is_number_unsigned() ? fmt::to_string(value.get<std::uint64_t>())
                                               : fmt::to_string(real),
                    std::abs(real) >= 0x1p63 ? "does not fit a signed 64-bit integer"
                                             : "may have lost digits: write it as an integer"));
  }
  out = static_cast<std::int64_t>(real);
}

void read_json(const Json& value, double& out) {
  const auto not_finite = value.is_string() ? parse_not_finite(json_text(value)) : std::nullopt;
  expect(not_finite || value.is_number(), "a number", value);
  out = not_finite ? *not_finite : value.get<double>();
}

void read_json(const Json& value, bool& out) {
  expect(value.is_boolean(), "true or false", value);
  out = value.get<bool>();
}

void read_json(const Json& value, std::string& out) {
  out = value.is_string() ? value.get<std::string>() : dump(value);
}

void read_json(const Json& value, Scalar& out) {
  value.is_number_float() ? read_json(value, out.emplace<double>())
                          : read_json(value, out.emplace<std::int64_t>());
}

void read_json(const Json& value, Dims& out) {
  if (value.is_string()) {
    out = parse_list(json_text(value));
    return;
  }
  expect(value.is_array(), "a list such as [2, 3]", value);
  const auto entries = json_entries(value, kMaxListLength);
  out.resize_for_overwrite(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) read_json(entries[i], out[i]);
}

void read_json(const Json& value, ScalarType& out) {
  if (value.is_object()) {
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
  out = value.is_number() ? numbered<ScalarType>(value, "dtype") : parse_dtype(json_text(value));
}

void read_json(const Json& value, Dynamism& out) {
  out =
      value.is_number() ? numbered<Dynamism>(value, "dynamism") : parse_dynamism(json_text(value));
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
  expect(value.is_array() && value.size() == 2, "[min, max]", value);
  read_json(value[0], out.min);
  read_json(value[1], out.max);
}

void read_json(const Json& value, CallResult& out) {
  static constexpr auto kKeys = word_list("sizes", "dtype", "data");
  const JsonMembers members(value, {kKeys}, nullptr);
  const auto read_hex = [&](const Json& data) {
    const std::string_view text = json_text(data);
    out.data.resize(text.size() / 2);
    for (const char* pair = text.data(); std::byte& byte : out.data) {
      std::uint8_t number = 0;
      if (std::from_chars(pair, pair + 2, number, 16).ptr != pair + 2) {
        throw InputError("expected hex digits");
      }
      byte = std::byte{number};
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
  expect(object.is_object(), "an object", object);
  for (const JsonMember& member : members_of(object)) {
    const std::string_view typed = member.first;
    const std::string_view* const key = match_key(member, keys, unknown);
    if (key == nullptr || member.second.is_null()) continue;
    const std::size_t slot =
        std::ranges::find(entries_.begin(), entries_.begin() + size_, key, &Entry::key) -
        entries_.begin();
    if (slot == size_) {
      ++size_;
    } else if (const std::string_view earlier = entries_[slot].member->first; earlier != typed) {
      throw InputError(
          fmt::format("{} and {} both give the {}", quote(earlier), quote(typed), *key));
    } else if (!keys.may_repeat) {
      throw InputError(fmt::format("the key {} is given twice", quote(typed)));
    }
    entries_.at(slot) = {key, &member};
  }
}

}  // namespace layoutcheck
