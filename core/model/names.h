#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace layoutcheck {

// An enum that users see declares `names(Enum)`: its words, in the order of its values.

template <class... Words>
constexpr auto word_list(const Words&... words) {
  return std::array{std::string_view(words)...};
}

template <class Enum>
concept Named = requires(Enum value) { names(value); };

template <Named Enum>
inline constexpr auto kNames = names(Enum{});

template <Named Enum>
inline constexpr std::size_t kCountOf = kNames<Enum>.size();

/// Every value of the enum, in order.
template <Named Enum>
inline constexpr auto kAll = [] {
  std::array<Enum, kCountOf<Enum>> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}();

template <Named Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return index_of(value) < kCountOf<Enum> ? kNames<Enum>[index_of(value)] : "invalid";
}

/// The value with exactly this word, if there is one.
template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view word) {
  for (const Enum value : kAll<Enum>) {
    if (name_of(value) == word) return value;
  }
  return std::nullopt;
}

/// Lets fmt print a named enum.
template <Named Enum>
constexpr std::string_view format_as(Enum value) {
  return name_of(value);
}

}  // namespace layoutcheck
