#include "layoutcheck/formats/pasted/message_reader.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/pasted/scanner.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

// Other threads' lines may come between those of one message.
constexpr std::int64_t kLongestGap = 3;
constexpr std::size_t kMostEntries = 64;

struct Match {
  std::size_t start;
  bool is_entry;
  const Message* message;
  std::vector<std::string> values;
};

void find_matches(std::string_view text, std::size_t limit, const Message& message, bool is_entry,
                  std::vector<Match>& matches) {
  const std::string_view pattern = is_entry ? message.entry_pattern : message.pattern;
  const std::string_view lead = pattern.substr(0, pattern.find('{'));
  for (std::size_t start = text.find(lead); start < limit; start = text.find(lead, start + 1)) {
    std::string_view rest = text.substr(start);
    if (const auto values = take_pattern(rest, pattern)) {
      matches.push_back({start, is_entry, &message, {values->begin(), values->end()}});
    }
  }
}

std::string filled(std::string_view words, const std::vector<std::string>& values,
                   const std::string& entries = "") {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& value : values) arguments.push_back(value);
  arguments.push_back(fmt::arg("entries", entries));
  return fmt::vformat(words, arguments);
}

// Numbers that are no layout, as when they pass 64 bits, leave the message to stand alone.
std::optional<SavedCase> layout_in(const Message& message,
                                   const std::vector<std::string>& values) try {
  auto saved = parse_case(filled(message.layout, values));
  if (!saved) return std::nullopt;
  if (!message.itemsize.empty()) {
    saved->tensor_case().dtype =
        usual_dtype_of_size(parse_integer(filled(message.itemsize, values)));
    if (!saved->tensor_case().dtype) return std::nullopt;
  }
  return std::move(*saved);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

bool MessageReader::read_line(std::int64_t number, std::string_view text, std::size_t limit) {
  if (number - last_line_ > kLongestGap + 1) flush();
  std::vector<Match> matches;
  for (const Message& message : known_messages()) {
    if (!message.follows.empty() && (open_ == nullptr || open_->name != message.follows)) continue;
    const std::size_t before = matches.size();
    find_matches(text, limit, message, false, matches);
    if (!message.entry_pattern.empty() && (&message == open_ || matches.size() > before)) {
      find_matches(text, limit, message, true, matches);
    }
  }
  std::ranges::sort(matches, {},
                    [](const Match& match) { return std::tuple(match.start, match.is_entry); });
  for (Match& match : matches) {
    const Message& message = *match.message;
    const bool is_open = &message == open_;
    if (match.is_entry) {
      if (is_open && entries_.size() < kMostEntries) {
        entries_.push_back(filled(message.entry, match.values));
      }
    } else if (open_ != nullptr && open_->name == message.follows) {
      open_ = &message;
      std::ranges::move(match.values, std::back_inserter(values_));
    } else if (!message.follows.empty()) {
      continue;
    } else if (!is_open || line_ != number || message.pattern != message.entry_pattern) {
      flush();
      open_ = &message;
      line_ = number;
      values_ = std::move(match.values);
    }
    last_line_ = number;
  }
  return !matches.empty();
}

void MessageReader::flush() {
  if (open_ == nullptr) return;
  const Message& message = *std::exchange(open_, nullptr);
  const std::string entries = fmt::to_string(fmt::join(std::exchange(entries_, {}), ", "));
  Pasted pasted{.line = line_,
                .error = message.is_error ? message.name : "",
                .read = filled(message.read, values_, entries),
                .cause = std::string(message.cause),
                .fix = message.fix,
                .code = message.code,
                .print_rest = message.print_rest,
                .asks_for_model = message.asks_for_model};
  if (!message.layout.empty()) pasted.layout = layout_in(message, values_);
  if (pasted.layout && !message.itemsize.empty()) {
    pasted.warnings.push_back(fmt::format("only the item size is given, so {} is assumed",
                                          pasted.layout->tensor_case().dtype_or_default()));
  }
  if (!message.instruction.empty()) {
    pasted.instruction = {filled(message.instruction, values_),
                          filled(message.instruction_name, values_)};
  }
  try {
    if (message.refine != nullptr) message.refine(values_, pasted);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the message stands without it.
  }
  if (message.is_error || pasted.layout) on_message_(message, std::move(pasted));
}

}  // namespace layoutcheck
