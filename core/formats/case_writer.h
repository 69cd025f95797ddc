#pragma once

#include <string>
#include <string_view>

#include "layoutcheck/formats/saved_case.h"

// Cases and outcomes as one line of JSON, with no newline. `op` and `profile` are always there.

namespace layoutcheck {

/// Appends a case as a target reads it.
void append_json(std::string& out, const Case& test, DataUse data = DataUse::Digest);
void append_json(std::string& out, const SavedCase& saved);
void append_json(std::string& out, const Outcome& outcome);

template <class Value>
std::string to_json(const Value& value) {
  std::string text;
  append_json(text, value);
  return text;
}

/// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace layoutcheck
