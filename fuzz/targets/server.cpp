#include "fuzz/targets/server.h"

#include <string>

#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/wire_reader.h"

namespace layoutcheck {
namespace {

// Returns why the line is no case, if it is none.
std::optional<std::string> read_request(std::string_view line, Case& test, DataUse& data) {
  if (read_wire_case(line, test, data)) return std::nullopt;
  const auto saved = parse_case(line);
  if (!saved) return saved.error().cause;
  test = saved->test;
  data = saved->data.value_or(DataUse::Digest);
  return std::nullopt;
}

}  // namespace

void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output) {
  std::string line;
  std::string answer;
  Case test;
  DataUse data{};
  Outcome outcome;
  input.tie(nullptr);
  while (output) {
    if (input.rdbuf()->in_avail() <= 0) output.flush();
    if (!std::getline(input, line)) break;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (const auto cause = read_request(line, test, data)) {
      outcome = {.verdict = Verdict::Unsupported, .message = *cause};
    } else {
      const bool is_small = data_use_for(test, max_bytes) != DataUse::None;
      const Job job{&test, is_small ? data : DataUse::None, &outcome};
      target.run({&job, 1});
    }
    answer.clear();
    append_json(answer, outcome);
    output << answer << '\n';
  }
  output.flush();
}

}  // namespace layoutcheck
