#include "layoutcheck/formats/pasted/pasted_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>
#include <unordered_set>
#include <utility>

#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/pasted/complaints.h"
#include "layoutcheck/formats/pasted/embedded_json.h"
#include "layoutcheck/formats/pasted/message_reader.h"
#include "layoutcheck/formats/pasted/plain_text.h"
#include "layoutcheck/formats/pasted/printed_layout.h"
#include "layoutcheck/formats/pasted/symbols.h"
#include "layoutcheck/formats/pasted/unread.h"

namespace layoutcheck {
namespace {

// A longer line is read in pieces, which overlap by more than any message's length.
constexpr std::size_t kLongestLine = 65'536;
constexpr std::size_t kOverlap = 4096;
constexpr std::size_t kMostRemembered = 100'000;
constexpr std::size_t kMostUnread = 100;
constexpr std::size_t kMostHeld = 1000;
// A printout this near after an error is part of its message.
constexpr std::int64_t kLongestError = 3;
constexpr int kEnd = std::char_traits<char>::eof();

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
      // A rotated log has runs of these, and text that PowerShell appended has one to a letter.
      while (letter != kEnd && input.sgetc() == '\0') input.sbumpc();
      if (letter == '\x1b' && input.sgetc() == '[') {
        skip_colour(input);
      } else if (letter == '\n' || letter == '\r' || letter == kEnd) {
        make_plain(line);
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
    if (!has_read_any_ && !complaint_) complaint_ = std::exchange(bare_complaint_, {});
    answer_complaint(nullptr);
    release_held();
    // The traceback of an error that was explained quotes code, which often looks like a layout.
    for (const auto& [number, cause] : unread_) {
      if (!has_explained_error_) refuse(number, cause);
    }
    if (!has_read_any_) {
      on_error_(best_guess_.value_or(
          ReadError{0, fmt::format("there is no case, and no error message or printout that is "
                                   "known. To print a layout, "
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

  void read_line(std::string& line) {
    names_executorch_ |= line.contains("xecuTorch") || line.contains("executorch");
    has_other_library_ |= line.contains("torch.ops.") || line.contains("FakeTensor(") ||
                          line.contains("-packages/torch/");
    const bool is_json = json_.read_line(number_, line);
    if (const std::string used = is_json ? "" : symbols_.substitute(line); !used.empty()) {
      note_symbols(line, used);
    }
    if (messages_.read_line(number_, line, line.size())) return printouts_.flush();
    spell_out_annotations(line);
    if (!describes_layer(line) && drop_window(line) && !best_guess_) {
      best_guess_ = {
          number_,
          "these strides are those of a convolution's or a pooling's window, and no layout"};
    }
    if (!is_json && has_json_strides(line)) {
      note_unread(number_, "these strides are not checked, as no whole JSON object is around them");
    }
    if (const auto cause = find_unreadable_layout(line); cause && !describes_layer(line)) {
      note_unread(number_, std::string(*cause));
    }
    if (!takes_complaint(line) && !is_json && (reports_error(line) || may_come_of_layout(line))) {
      printouts_.flush();
      last_error_ = {
          number_,
          fmt::format("this error message is not known, so it is not explained: {}", quote(line))};
      if (speaks_of_layout(line) || may_come_of_layout(line)) {
        note_unread(number_, last_error_->cause);
      }
    }
    printouts_.read_line(number_, line);
  }

  void note_symbols(std::string_view line, const std::string& used) {
    symbols_used_.erase(symbols_used_.begin(),
                        symbols_used_.lower_bound(number_ - (2 * kLongestError)));
    symbols_used_[number_] = used;
    // Strides on a line of their own belong to the shape above them.
    if (!line.contains("ize") && !line.contains("shape")) {
      symbols_used_.try_emplace(number_ - 1, used);
    }
  }

  bool takes_complaint(std::string_view line) {
    auto found = line.contains("arning") || line.contains("WARN") ? std::nullopt
                                                                  : complaint_in(number_, line);
    // A traceback quotes code. That tells of the error only if the error has no words of its own.
    const bool is_code = found && (found->text.starts_with("assert ") ||
                                   found->text.starts_with("raise ") || line.starts_with("    "));
    // pytest marks the line that failed with `>`.
    const bool is_refusal = reports_error(line) || line.starts_with(">  ") ||
                            line.contains(" only") ||
                            (line.contains(" not ") && !line.contains(" cop"));
    if (found && (is_code || !is_refusal)) {
      bare_complaint_ = std::exchange(found, {});
    } else if (!found && line.ends_with("AssertionError") && bare_complaint_ &&
               number_ - bare_complaint_->line <= kLongestError) {
      found = std::exchange(bare_complaint_, {});
    }
    if (!found) return false;
    messages_.flush();
    printouts_.flush();
    answer_complaint(nullptr);
    complaint_ = std::move(found);
    return true;
  }

  void answer_complaint(const Pasted* layout) {
    if (!complaint_) return;
    has_other_library_ = true;
    give(answer_to(std::exchange(complaint_, {}).value(), layout));
  }

  void take_message(const Message& message, Pasted pasted) {
    answer_complaint(nullptr);
    (message.is_executorchs ? names_executorch_ : has_other_library_) = true;
    give(std::move(pasted));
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
    // A printout in a library's message, or just after it, shows the tensor that it means.
    if (complaint_ && printout.line - complaint_->line <= kLongestError) {
      const auto shown = layout_of(printout, {hints_.api.value_or(complaint_->api), hints_.dtype});
      if (shown) return answer_complaint(&*shown);
    }
    answer_complaint(nullptr);
    auto pasted = layout_of(printout, hints_);
    if (pasted) pasted->is_beside_other_library = true;  // Until the whole log says otherwise.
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
  void give(Pasted pasted) {
    has_read_any_ = true;
    has_explained_error_ |= !pasted.error.empty();
    if (!is_new(pasted.read + (pasted.layout ? dump(*pasted.layout) : ""))) return;
    if (const auto used = symbols_used_.find(pasted.line); used != symbols_used_.end()) {
      const std::string note = "its symbols were taken as " + used->second;
      pasted.layout ? pasted.warnings.push_back(note) : void(pasted.read += "; " + note);
    }
    held_.push_back(std::move(pasted));
    if (held_.size() == kMostHeld) release_held();
  }
  // A printout often comes before the message that tells whose log this is.
  void release_held() {
    for (Pasted& pasted : std::exchange(held_, {})) {
      pasted.is_beside_other_library &= has_other_library_ && !names_executorch_;
      on_pasted_(pasted);
    }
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
  MessageReader messages_{std::bind_front(&PastedReader::take_message, this)};
  PrintoutReader printouts_{[this](const Printout& printout) { take(printout); }};
  EmbeddedJson json_{std::bind_front(&PastedReader::take_json, this)};
  bool has_explained_error_ = false;
  bool names_executorch_ = false;
  bool has_other_library_ = false;
  std::vector<Pasted> held_;
  std::optional<Complaint> complaint_;       // It waits for a printout.
  std::optional<Complaint> bare_complaint_;  // In a line that may be no error.
  Symbols symbols_;
  std::map<std::int64_t, std::string> symbols_used_;  // By line, for the last few.
  std::map<std::int64_t, std::string> unread_;        // By line.
  std::optional<ReadError> last_error_;
  std::int64_t number_ = 1;
  std::unordered_set<std::size_t> seen_;
  std::optional<ReadError> best_guess_;
};

}  // namespace

bool starts_as_cases(std::string_view first_line) {
  std::string marks;
  std::ranges::copy_if(first_line, std::back_inserter(marks), [](char letter) {
    return !std::string_view(" \t\r\n\xC2\xA0").contains(letter);
  });
  // A log's line may start with a bracket too, as in `[method.cpp:12]`.
  if (!marks.starts_with('{')) {
    return std::ranges::contains(word_list("", "[", "[{", "[]", "[[", "[/", "//", "/*"),
                                 marks.substr(0, 2));
  }
  // So may a dict that Python has printed, or a record of a JSON logger.
  const auto has_key = [&](std::string_view key) {
    return marks.contains(fmt::format("\"{}\":", key));
  };
  constexpr auto kLogKeys =
      word_list("level", "severity", "msg", "message", "event", "time", "timestamp", "ts", "log");
  const bool is_record = marks.ends_with('}') && !parse_case(first_line) &&
                         !marks.contains("\"sizes\"") &&
                         (!marks.contains('[') || std::ranges::any_of(kLogKeys, has_key));
  return !marks.starts_with("{'") && !is_record;
}

void read_pasted(std::istream& input, const PastedHints& hints,
                 const std::function<void(const Pasted&)>& on_pasted,
                 const std::function<void(const ReadError&)>& on_error, const WarningSink& warn) {
  PastedReader(hints, on_pasted, on_error, warn).read(*input.rdbuf());
}

}  // namespace layoutcheck
