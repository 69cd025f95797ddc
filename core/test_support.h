#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <ostream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/tensor/error.h"

// For tests only.

namespace layoutcheck {

/// The value of a call that has to succeed for the test to go on.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message());
  return *std::move(result);
}

/// The name of the reason, or "accepted".
template <class T>
std::string_view verdict(const Result<T>& result) {
  return result ? "accepted" : name_of(result.error().reason);
}

template <Named Enum>
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << name_of(value);
}

inline std::ostream& operator<<(std::ostream& out, const Error& error) {
  return out << error.reason << ": " << error.message();
}

}  // namespace layoutcheck
