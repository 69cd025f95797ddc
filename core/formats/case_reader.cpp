#include "layoutcheck/formats/case_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "layoutcheck/formats/case_fields.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {

std::optional<std::expected<SavedCase, ReadError>> CaseReader::next() {
  const auto piece = splitter_.next();
  if (!piece) return std::nullopt;
  if (piece->error) return std::unexpected(ReadError{piece->line, *piece->error});
  const auto warn_once = [this, line = piece->line](std::string_view key) {
    constexpr std::size_t kMostWarnings = 100;
    if (warn_ && ignored_keys_.size() < kMostWarnings && ignored_keys_.insert(quote(key)).second) {
      warn_(line, fmt::format("ignoring the key {}", quote(key)));
    }
  };
  try {
    std::optional<std::expected<SavedCase, ReadError>> read(std::in_place);
    read_case(parse_json(piece->text), warn_once, **read);
    (*read)->line = piece->line;
    return read;
  } catch (const JsonSyntaxError& error) {
    const auto read = std::string_view(piece->text).substr(0, error.offset);
    return std::unexpected(ReadError{piece->line + std::ranges::count(read, '\n'), error.what()});
  } catch (const InputError& error) {
    return std::unexpected(ReadError{piece->line, error.what()});
  }
}

std::expected<SavedCase, ReadError> parse_case(std::string_view text) {
  std::istringstream input{std::string(text)};
  auto first = CaseReader(input).next();
  if (!first) return std::unexpected(ReadError{1, "there is no case"});
  return std::move(*first);
}

std::expected<SavedCase, std::string> parse_request(std::string_view line) try {
  SavedCase saved;
  read_case(parse_json(line), nullptr, saved);
  if (!saved.spelling.misalignment.empty()) throw InputError(saved.spelling.misalignment);
  return saved;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

std::expected<void, std::string> parse_outcome(std::string_view line, Outcome& outcome) try {
  read_target_outcome(parse_json(line), outcome);
  return {};
} catch (const InputError& error) {
  outcome.clear();
  return std::unexpected(error.what());
}

}  // namespace layoutcheck
