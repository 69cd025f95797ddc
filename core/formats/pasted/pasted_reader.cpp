#include "layoutcheck/formats/pasted/pasted_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_set>
#include <utility>

#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/pasted/embedded_json.h"
#include "layoutcheck/formats/pasted/message_reader.h"
#include "layoutcheck/formats/pasted/printed_layout.h"
#include "layoutcheck/formats/pasted/scanner.h"
#include "layoutcheck/formats/pasted/unread.h"

namespace layoutcheck {
namespace {

// A longer line is read in pieces, which overlap by more than any message's length.
constexpr std::size_t kLongestLine = 65'536;
constexpr std::size_t kOverlap = 4096;
constexpr std::size_t kMostRemembered = 100'000;
constexpr std::size_t kMostUnread = 100;
// A printout this near after an error is part of its message.
constexpr std::int64_t kLongestError = 3;
constexpr int kEnd = std::char_traits<char>::eof();

// NumPy 2 prints the entries of a tuple as `np.int64(2)`.
void unwrap_integers(std::string& line) {
  if (!line.contains("np.")) return;
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    const auto parts =
        rest.starts_with("np.") ? take_pattern(rest, "np.{word}({int})") : std::nullopt;
    plain += parts ? parts->back() : rest.substr(0, 1);
    if (!parts) rest.remove_prefix(1);
  }
  // The word still tells whether strides are bytes.
  if (plain.size() < line.size()) line = plain + " numpy";
}

bool has_json_strides(std::string_view text) {
  return (text.contains("stride\"") || text.contains("strides\"") ||
          text.contains("\"dim_order\"")) &&
         text.contains("\":") && !describes_layer(text);
}

class PastedReader {
 public:
  PastedReader(const PastedHints& hints, const std::function<void(const Pasted&)>& on_pasted,
               const std::function<void(const ReadError&)>& on_error, const WarningSink& warn)
      : hints_(hints), on_pasted_(on_pasted), on_error_(on_error), warn_(warn) {}

  void read(std::streambuf& input) {
    std::string line;
    bool is_cut = false;
    for (int letter = 0; letter != kEnd;) {
      letter = input.sbumpc();
      if (letter == '\x1b' && input.sgetc() == '[') {
        skip_colour(input);
      } else if (letter == '\n' || letter == '\r' || letter == kEnd) {
        unwrap_integers(line);
        is_cut ? read_piece(line, line.size()) : read_line(line);
        is_cut = false;
        line.clear();
        if (letter != '\r' || input.sgetc() != '\n') ++number_;
      } else if (line.push_back(static_cast<char>(letter)); line.size() == kLongestLine) {
        read_piece(line, kLongestLine - kOverlap);
        line.erase(0, kLongestLine - kOverlap);
        is_cut = true;
      }
    }
    messages_.flush();
    printouts_.flush();
    json_.flush();
    // The traceback of an error that was explained quotes code, which often looks like a layout.
    for (const auto& [number, cause] : unread_) {
      if (!has_explained_error_) refuse(number, cause);
    }
    if (!has_read_any_) {
      on_error_(best_guess_.value_or(
          ReadError{0, fmt::format("there is no case, and no error message or printout that is "
                                   "known, in UTF-8. To print a layout, "
                                   "use {} in PyTorch, or {} in NumPy",
                                   kPrintTensor, kPrintArray)}));
    }
  }

 private:
  static void skip_colour(std::streambuf& input) {
    int letter = input.snextc();
    while ((letter >= '0' && letter <= '9') || letter == ';') letter = input.snextc();
    if (letter > '@') input.sbumpc();
  }

  void read_piece(std::string_view piece, std::size_t limit) {
    if (messages_.read_line(number_, piece, limit)) return;
    if (piece.contains("stride") || piece.contains("torch.Size") || piece.contains("\"sizes\"")) {
      note_unread(number_,
                  "this line seems to hold a layout, but is longer than the limit of 64 KiB");
    }
  }

  void read_line(std::string_view line) {
    const bool is_json = json_.read_line(number_, line);
    if (messages_.read_line(number_, line, line.size())) return printouts_.flush();
    if (!is_json && has_json_strides(line)) {
      note_unread(number_, "these strides are not checked, as no whole JSON object is around them");
    }
    if (const auto cause = find_unreadable_layout(line); cause && !describes_layer(line)) {
      note_unread(number_, std::string(*cause));
    }
    if (!is_json && reports_error(line)) {
      printouts_.flush();
      last_error_ = {
          number_,
          fmt::format("this error message is not known, so it is not explained: {}", quote(line))};
      if (speaks_of_layout(line)) note_unread(number_, last_error_->cause);
    }
    printouts_.read_line(number_, line);
  }

  void take_json(std::int64_t line, const std::string& text) {
    const bool has_sizes = text.contains("\"sizes\"") || text.contains("\"operator\"");
    if (!has_sizes && !has_json_strides(text)) return;
    messages_.flush();
    printouts_.flush();
    std::istringstream input(text);
    auto saved = CaseReader(input,
                            [&](std::int64_t, std::string_view warning) {
                              if (is_new(std::string(warning))) warn_(line, warning);
                            })
                     .next()
                     .value();
    if (saved) return give({.line = line, .layout = std::move(*saved)});
    line += saved.error().line - 1;
    has_sizes || text.contains("\"shape\"") ? refuse(line, saved.error().cause)
                                            : note_unread(line, saved.error().cause);
  }

  void take(const Printout& printout) {
    const auto pasted = layout_of(printout, hints_);
    if (!pasted && pasted.error().weight != UnclearPrintout::Weight::Error) {
      const auto& [cause, weight] = pasted.error();
      if (weight == UnclearPrintout::Weight::MayBeLayout) note_unread(printout.line, cause);
      if (!best_guess_ && printout[PrintedKey::Sizes]) best_guess_ = {printout.line, cause};
      return;
    }
    if (last_error_ && printout.line - last_error_->line <= kLongestError) {
      note_unread(last_error_->line, last_error_->cause);
    }
    messages_.flush();
    pasted ? give(*pasted) : refuse(printout.line, pasted.error().cause);
  }

  void note_unread(std::int64_t line, const std::string& cause) {
    if (unread_.size() < kMostUnread) unread_.try_emplace(line, cause);
  }

  bool is_new(const std::string& text) {
    const std::size_t hash = std::hash<std::string>{}(text);
    return seen_.size() < kMostRemembered ? seen_.insert(hash).second : !seen_.contains(hash);
  }
  void give(const Pasted& pasted) {
    has_read_any_ = true;
    has_explained_error_ |= !pasted.error.empty();
    if (is_new(pasted.read + (pasted.layout ? dump(*pasted.layout) : ""))) on_pasted_(pasted);
  }
  void refuse(std::int64_t line, const std::string& cause) {
    has_read_any_ = true;
    if (is_new(cause)) on_error_({line, cause});
  }

  const PastedHints& hints_;
  const std::function<void(const Pasted&)>& on_pasted_;
  const std::function<void(const ReadError&)>& on_error_;
  const WarningSink& warn_;
  bool has_read_any_ = false;
  MessageReader messages_{[this](const Pasted& pasted) { give(pasted); }};
  PrintoutReader printouts_{[this](const Printout& printout) { take(printout); }};
  EmbeddedJson json_{std::bind_front(&PastedReader::take_json, this)};
  bool has_explained_error_ = false;
  std::map<std::int64_t, std::string> unread_;  // By line.
  std::optional<ReadError> last_error_;
  std::int64_t number_ = 1;
  std::unordered_set<std::size_t> seen_;
  std::optional<ReadError> best_guess_;
};

}  // namespace

PeekedInput::PeekedInput(std::streambuf& source, bool (*should_stop)())
    : source_(source), should_stop_(should_stop) {
  constexpr std::string_view kBlanksAndByteOrderMark = " \t\r\n\xEF\xBB\xBF";
  while (first_marks_.size() < 2 && buffer_.size() < kLongestLine && source_.sgetc() != kEnd) {
    buffer_.push_back(static_cast<char>(source_.sbumpc()));
    if (!kBlanksAndByteOrderMark.contains(buffer_.back())) first_marks_.push_back(buffer_.back());
  }
  setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
}

bool PeekedInput::starts_as_json() const {
  // A log's line may start with a bracket too, as in `[method.cpp:12]`.
  constexpr auto kStarts = word_list("", "[", "[{", "[]", "[[", "[/", "//", "/*");
  return first_marks_.starts_with('{') ? !starts_as_python()
                                       : std::ranges::contains(kStarts, first_marks_);
}

std::streambuf::int_type PeekedInput::underflow() {
  if (should_stop_() || source_.sgetc() == kEnd) return kEnd;
  // Only what has arrived, so that a case on a pipe is answered at once.
  buffer_.resize(std::clamp<std::streamsize>(source_.in_avail(), 1, kLongestLine));
  buffer_.resize(source_.sgetn(buffer_.data(), std::ssize(buffer_)));
  setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
  return traits_type::to_int_type(buffer_[0]);
}

void read_pasted(std::istream& input, const PastedHints& hints,
                 const std::function<void(const Pasted&)>& on_pasted,
                 const std::function<void(const ReadError&)>& on_error, const WarningSink& warn) {
  PastedReader(hints, on_pasted, on_error, warn).read(*input.rdbuf());
}

}  // namespace layoutcheck
