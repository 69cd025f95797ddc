#include "fuzz/protocol/server.h"

#include <string>

#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output) {
  std::string line;
  // A stream passes each long answer straight to the pipe, which wakes the reader every time.
  constexpr std::size_t kMostBytesHeld = 32768;
  std::string answers;
  const auto send_answers = [&] {
    output << answers << std::flush;
    answers.clear();
  };
  SavedCase request;
  Outcome outcome;
  input.tie(nullptr);
  while (output) {
    if (answers.size() > kMostBytesHeld || input.rdbuf()->in_avail() <= 0) send_answers();
    if (!std::getline(input, line)) break;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (const auto read = parse_request(line, request); !read) {
      outcome = {.verdict = Verdict::Unsupported, .message = read.error()};
    } else if (request.call) {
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
    append_json(answers, outcome);
    answers += '\n';
  }
  send_answers();
}

}  // namespace layoutcheck
