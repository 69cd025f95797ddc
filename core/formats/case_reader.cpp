#include "layoutcheck/formats/case_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "layoutcheck/formats/case_fields.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using Json = nlohmann::json;

std::size_t count_members(const Json& value) {
  if (!value.is_structured()) return 0;
  std::size_t count = value.is_object() ? value.size() : 0;
  for (const Json& child : value) count += count_members(child);
  return count;
}

// The parser keeps the last of two equal keys in silence. Watching it is slow, so this runs only
// once a key is known to be lost.
void refuse_repeated_key(const std::string& text) {
  std::vector<std::set<std::string>> open_objects;
  std::ignore = Json::parse(text, [&](int, Json::parse_event_t event, Json& parsed) {
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key &&
        !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError(fmt::format("the key {} is given twice", quote(parsed.get<std::string>())));
    }
    return true;
  });
}

// The parser's message without its code and position, cut short, and safe to print.
std::string cause_of(const Json::exception& error) {
  std::string_view text = error.what();
  const std::size_t dash = text.find(" - ");
  text.remove_prefix(dash != std::string_view::npos ? dash + 3 : text.find("] ") + 2);
  std::string cause(text.substr(0, 160));
  std::ranges::replace_if(cause, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "not valid JSON: " + cause;
}

}  // namespace

std::optional<std::expected<SavedCase, ReadError>> CaseReader::next() {
  const auto piece = splitter_.next();
  if (!piece) return std::nullopt;
  if (piece->error) return std::unexpected(ReadError{piece->line, *piece->error});
  const auto warn_once = [this, line = piece->line](const std::string& key) {
    constexpr std::size_t kMostWarnings = 100;
    if (warn_ && ignored_keys_.size() < kMostWarnings && ignored_keys_.insert(quote(key)).second) {
      warn_(line, fmt::format("ignoring the key {}", quote(key)));
    }
  };
  try {
    const Json object = Json::parse(piece->text);
    if (count_members(object) != piece->members) refuse_repeated_key(piece->text);
    SavedCase saved = read_case(object, warn_once);
    saved.line = piece->line;
    return saved;
  } catch (const Json::parse_error& error) {
    const auto read = std::string_view(piece->text).substr(0, error.byte - 1);
    return std::unexpected(
        ReadError{piece->line + std::ranges::count(read, '\n'), cause_of(error)});
  } catch (const Json::exception& error) {
    return std::unexpected(ReadError{piece->line, cause_of(error)});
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

std::expected<Outcome, std::string> parse_outcome(std::string_view line) {
  // Printing a deeply nested value recurses, and no outcome has this many brackets.
  constexpr std::ptrdiff_t kMostBrackets = 1000;
  if (line.size() > kMostBrackets &&
      std::ranges::count(line, '[') + std::ranges::count(line, '{') > kMostBrackets) {
    return std::unexpected("there are too many brackets");
  }
  try {
    return read_answer(Json::parse(line));
  } catch (const Json::exception& error) {
    return std::unexpected(cause_of(error));
  } catch (const InputError& error) {
    return std::unexpected(error.what());
  }
}

}  // namespace layoutcheck
