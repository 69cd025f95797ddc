#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/formats/json.h"
#include "layoutcheck/formats/spellings.h"

// Reads typed values from parsed JSON. Each function throws `InputError` with the cause.

namespace layoutcheck {

using JsonMember = Json::object_t::value_type;

std::string_view json_text(const Json& value);
/// The entries of a list of at most `limit`.
std::span<const Json> json_entries(const Json& value, std::size_t limit);

// Each overload takes every spelling of its type that docs/formats.md lists.
void read_json(const Json& value, std::int64_t& out);
void read_json(const Json& value, double& out);
void read_json(const Json& value, bool& out);
/// Any value will do: one that is not text is kept as its JSON.
void read_json(const Json& value, std::string& out);
void read_json(const Json& value, Scalar& out);
void read_json(const Json& value, Dims& out);
void read_json(const Json& value, ScalarType& out);
void read_json(const Json& value, Dynamism& out);
void read_json(const Json& value, Device& out);
void read_json(const Json& value, Digest& out);
void read_json(const Json& value, ValueRange& out);
void read_json(const Json& value, CallResult& out);
/// Only a verdict that a target may give.
void read_json(const Json& value, Verdict& out);

template <Named Enum>
void read_json(const Json& value, Enum& out) {
  out = parse_name<Enum>(json_text(value), "valid choice");
}

template <class Value>
void read_json(const Json& value, std::vector<Value>& out) {
  out.clear();
  for (const Json& entry : json_entries(value, kMaxCaseBytes)) read_json(entry, out.emplace_back());
}

template <class Value>
void read_json(const Json& value, std::optional<Value>& out) {
  read_json(value, out.emplace());
}

/// Another tool's name for a key.
struct KeyAlias {
  std::string_view folded;
  std::string_view key;
};

/// Hears of a key that is ignored.
using UnknownKeySink = std::function<void(std::string_view key)>;

/// The keys that one kind of object may have.
struct JsonKeys {
  std::span<const std::string_view> known;
  std::span<const KeyAlias> aliases{};
  bool may_repeat = false;  ///< If so, the last of two equal keys wins.
};

/// An object's members, under any of their names. A null member counts as absent.
class JsonMembers {
 public:
  /// A near miss of a known key is an error, since ignoring it could pass a bad layout.
  JsonMembers(const Json& object, const JsonKeys& keys, const UnknownKeySink& unknown);

  bool has(std::string_view key) const { return find(key) != nullptr; }

  /// The member's name as the file has it, or nothing.
  std::string_view typed_key(std::string_view key) const {
    const JsonMember* const member = find(key);
    return member != nullptr ? std::string_view(member->first) : "";
  }

  /// Calls `use` with the member, and returns whether it is there. An error names the key as it
  /// was typed.
  bool visit(std::string_view key, const auto& use) const {
    const JsonMember* const member = find(key);
    if (member == nullptr) return false;
    try {
      use(member->second);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", std::string_view(member->first), error.what()));
    }
    return true;
  }

  /// Sets `out` if the member is there, and returns whether it is.
  bool read(std::string_view key, auto& out) const {
    return visit(key, [&](const Json& value) { read_json(value, out); });
  }

 private:
  struct Entry {
    const std::string_view* key;
    const JsonMember* member;
  };
  static constexpr std::size_t kMostKeys = 32;

  const JsonMember* find(std::string_view key) const {
    for (const Entry& entry : std::span(entries_).first(size_)) {
      if (*entry.key == key) return entry.member;
    }
    return nullptr;
  }

  std::array<Entry, kMostKeys> entries_;
  std::size_t size_ = 0;
};

}  // namespace layoutcheck
