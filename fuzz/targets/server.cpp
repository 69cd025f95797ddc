#include "fuzz/targets/server.h"

#include <string>

#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output) {
  std::string line;
  std::string answer;
  Outcome outcome;
  input.tie(nullptr);
  while (output) {
    if (input.rdbuf()->in_avail() <= 0) output.flush();
    if (!std::getline(input, line)) break;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (const auto saved = parse_case(line)) {
      const bool is_small = data_use_for(saved->test, max_bytes) != DataUse::None;
      const Job job{&saved->test, is_small ? saved->data.value_or(DataUse::Digest) : DataUse::None,
                    &outcome};
      target.run({&job, 1});
    } else {
      outcome = {.verdict = Verdict::Unsupported, .message = saved.error().cause};
    }
    answer.clear();
    append_json(answer, outcome);
    output << answer << '\n';
  }
  output.flush();
}

}  // namespace layoutcheck
