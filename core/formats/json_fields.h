#pragma once

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "layoutcheck/formats/case_fields.h"
#include "layoutcheck/formats/spellings.h"

// Typed access to the members of a JSON object, under any of their names.

namespace layoutcheck {

using Json = nlohmann::json;

std::int64_t json_integer(const Json& value);
Dims json_list(const Json& value);
const std::string& json_text(const Json& value);
ScalarType json_dtype(const Json& value);

/// Another tool's name for a key.
struct KeyAlias {
  std::string_view folded;
  std::string_view key;
};

/// The position in `keys` of the one that `typed` stands for. If there is none, and `unknown` is
/// set, a near miss is an error and any other key is reported there.
std::optional<std::size_t> match_key(const std::string& typed,
                                     std::span<const std::string_view> keys,
                                     std::span<const KeyAlias> aliases,
                                     const UnknownKeySink& unknown);

/// An object's members by `Key`, a named enum. A null member counts as absent.
template <Named Key>
class Fields {
 public:
  Fields(const Json& object, std::span<const KeyAlias> aliases, const UnknownKeySink& unknown) {
    if (!object.is_object()) {
      throw InputError(fmt::format("expected an object, and found {}", object.type_name()));
    }
    for (const auto& member : object.get_ref<const Json::object_t&>()) {
      const auto index = match_key(member.first, kNames<Key>, aliases, unknown);
      if (!index || member.second.is_null()) continue;
      if (const auto* earlier = std::exchange(members_[*index], &member)) {
        throw InputError(fmt::format("{} and {} both give the {}", quote(earlier->first),
                                     quote(member.first), kNames<Key>[*index]));
      }
    }
  }

  bool has(Key key) const { return members_[index_of(key)] != nullptr; }

  /// `read` of the member if it is there. An error names the key as it was typed.
  template <class Read>
  auto get(Key key, const Read& read) const -> std::optional<std::decay_t<decltype(read(Json()))>> {
    const auto* const member = members_[index_of(key)];
    if (member == nullptr) return std::nullopt;
    try {
      return read(member->second);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", member->first, error.what()));
    }
  }

  template <Named Enum>
  std::optional<Enum> word(Key key) const {
    return get(key,
               [&](const Json& value) { return parse_name<Enum>(json_text(value), name_of(key)); });
  }
  Dims list(Key key) const { return get(key, json_list).value_or(Dims{}); }
  std::optional<Device> device(Key key) const {
    return get(key, [](const Json& value) { return parse_device(json_text(value)); });
  }

 private:
  std::array<const Json::object_t::value_type*, kCountOf<Key>> members_{};
};

}  // namespace layoutcheck
