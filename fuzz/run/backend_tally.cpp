#include "fuzz/run/backend_tally.h"

#include <regex>

namespace layoutcheck {

void BackendTally::add(const CaseRun& case_run) {
  const Grade& grade = case_run.grade;
  if (const auto* const program = std::get_if<ProgramCase>(&case_run.test);
      program != nullptr && grade.checked) {
    for (const ProgramNode& node : program->nodes) operators.insert(node.name);
  }
  if (grade.call_status != CallStatus::Refused || !grade.stage) return;
  // The numbers in a message are left out, so that one cause is one row.
  constexpr std::size_t kLongestCause = 200;
  static const std::regex kNumbers(R"([\[({][-\d, ]+[\])}]|\b\d[\d.]*\b|_\d+\b)");
  ++refusals[{*grade.stage,
              std::regex_replace(case_run.actual.message, kNumbers, "#").substr(0, kLongestCause)}];
}

void BackendTally::operator+=(const BackendTally& other) {
  for (const auto& [refusal, count] : other.refusals) refusals[refusal] += count;
  operators.insert(other.operators.begin(), other.operators.end());
}

}  // namespace layoutcheck
