#include "fuzz/protocol/server.h"

#include <chrono>
#include <string>

#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

// A stream passes each long answer straight to the pipe, which wakes the reader every time. This
// holds answers back, but not for so long that the reader could suspect a hang.
class HeldAnswers {
 public:
  explicit HeldAnswers(std::ostream& output) : output_(output) {}
  HeldAnswers(const HeldAnswers&) = delete;
  HeldAnswers& operator=(const HeldAnswers&) = delete;
  ~HeldAnswers() { send(); }

  void add(const Outcome& outcome) {
    append_json(text_, outcome);
    text_ += '\n';
    if (text_.size() > kMostBytes || std::chrono::steady_clock::now() > due_) send();
  }

  void send() {
    output_ << text_ << std::flush;
    text_.clear();
    due_ = std::chrono::steady_clock::now() + kLongestWait;
  }

 private:
  static constexpr std::size_t kMostBytes = 32768;
  static constexpr std::chrono::milliseconds kLongestWait{20};

  std::ostream& output_;
  std::string text_;
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + kLongestWait;
};

}  // namespace

void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output) {
  std::string line;
  HeldAnswers answers(output);
  SavedCase request;
  Outcome outcome;
  std::string last_operator;
  input.tie(nullptr);
  while (output) {
    if (input.rdbuf()->in_avail() <= 0) answers.send();
    if (!std::getline(input, line)) break;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (const auto read = parse_request(line, request); !read) {
      outcome = {.verdict = Verdict::Unsupported, .message = read.error()};
    } else if (request.call) {
      // A crash loses the answers that are held, and must not be blamed on another operator.
      if (request.call->name != last_operator) {
        answers.send();
        last_operator = request.call->name;
      }
      const Job job = call_job(*request.call, outcome);
      if (request.call->name.empty() || !target.takes_calls()) {
        outcome = target.describe();
        if (target.takes_calls()) outcome.takes_layout_lists = true;
      } else {
        target.run({&job, 1});
      }
    } else {
      const bool is_small = data_use_for(request.test, max_bytes) != DataUse::None;
      const DataUse data = is_small ? request.data.value_or(DataUse::Digest) : DataUse::None;
      const Job job{&request.test, data, &outcome};
      target.run({&job, 1});
    }
    answers.add(outcome);
  }
}

}  // namespace layoutcheck
