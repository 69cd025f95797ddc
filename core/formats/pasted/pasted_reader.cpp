#include "layoutcheck/formats/pasted/pasted_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/pasted/message_reader.h"
#include "layoutcheck/formats/pasted/printed_layout.h"

namespace layoutcheck {
namespace {

// A longer line is read in pieces, which overlap by more than any message's length.
constexpr std::size_t kLongestLine = 65'536;
constexpr std::size_t kOverlap = 4096;
constexpr std::size_t kMostRemembered = 100'000;
constexpr int kEnd = std::char_traits<char>::eof();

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
        read_line(line, std::exchange(is_cut, false));
        line.clear();
        if (letter != '\r' || input.sgetc() != '\n') ++number_;
      } else if (line.push_back(static_cast<char>(letter)); line.size() == kLongestLine) {
        messages_.read_line(number_, line, kLongestLine - kOverlap);
        line.erase(0, kLongestLine - kOverlap);
        is_cut = true;
      }
    }
    messages_.flush();
    printouts_.flush();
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

  void read_line(std::string_view line, bool is_cut) {
    if (messages_.read_line(number_, line, line.size())) return printouts_.flush();
    if (is_cut) return;
    const std::size_t brace = line.find("{\"");
    const bool is_case = brace != std::string_view::npos &&
                         (line.contains("\"sizes\"") || line.contains("\"operator\"") ||
                          (line.contains("\"shape\"") && line.contains("stride")));
    if (!is_case && line.contains("\"stride") && line.contains("\": [") && is_new("JSON")) {
      warn_(number_, "JSON in a log is read only if a whole case is on one line");
    }
    if (!is_case) return printouts_.read_line(number_, line);
    messages_.flush();
    printouts_.flush();
    auto saved = parse_case(line.substr(brace));
    if (!saved) return refuse(number_, saved.error().cause);
    give({.line = number_, .layout = std::move(*saved)});
  }

  void take(const Printout& printout) {
    const auto pasted = layout_of(printout, hints_);
    if (!pasted && pasted.error().weight != UnclearPrintout::Weight::Error) {
      const auto& [cause, weight] = pasted.error();
      if (weight == UnclearPrintout::Weight::Warning && is_new(cause)) warn_(printout.line, cause);
      if (!best_guess_ && printout[PrintedKey::Sizes]) best_guess_ = {printout.line, cause};
      return;
    }
    messages_.flush();
    pasted ? give(*pasted) : refuse(printout.line, pasted.error().cause);
  }

  bool is_new(const std::string& text) {
    const std::size_t hash = std::hash<std::string>{}(text);
    return seen_.size() < kMostRemembered ? seen_.insert(hash).second : !seen_.contains(hash);
  }
  void give(const Pasted& pasted) {
    has_read_any_ = true;
    if (is_new(pasted.read + (pasted.layout ? to_json(*pasted.layout) : ""))) on_pasted_(pasted);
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
