#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <istream>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "layoutcheck/formats/json_splitter.h"
#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// A place in a file that could not be read.
struct ReadError {
  std::int64_t line;
  std::string cause;
};

using WarningSink = std::function<void(std::int64_t line, std::string_view warning)>;

/// Reads the cases of a file one at a time. A bad case does not hide those after it.
class CaseReader {
 public:
  /// `warn` hears once of each key that is ignored.
  explicit CaseReader(std::istream& input, WarningSink warn = nullptr)
      : splitter_(input), warn_(std::move(warn)) {}

  /// Nothing at the end of the input.
  std::optional<std::expected<SavedCase, ReadError>> next();

 private:
  JsonSplitter splitter_;
  WarningSink warn_;
  std::set<std::string> ignored_keys_;
};

/// Reads the first case in `text`.
std::expected<SavedCase, ReadError> parse_case(std::string_view text);

// The two ends of the target protocol. Each returns the cause of a failure. An unknown field is
// ignored, unless it is a near miss of a known one.
std::expected<SavedCase, std::string> parse_request(std::string_view line);
std::expected<void, std::string> parse_outcome(std::string_view line, Outcome& outcome);

}  // namespace layoutcheck
