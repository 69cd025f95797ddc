#pragma once

#include <map>
#include <regex>

#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// How many cases a backend cleanly refused, by stage and cause.
using Refusals = std::map<std::pair<Stage, std::string>, std::uint64_t>;

/// The numbers in a message are left out, so that one cause is one row.
inline void count_refusal(const CaseRun& case_run, Refusals& refusals) {
  const Grade& grade = case_run.grade;
  if (grade.call_status != CallStatus::Refused || !grade.stage) return;
  constexpr std::size_t kLongestCause = 200;
  static const std::regex kNumbers(R"([\[({][-\d, ]*[\])}]|\b\d[\d.]*\b|_\d+\b)");
  ++refusals[{*grade.stage,
              std::regex_replace(case_run.actual.message, kNumbers, "#").substr(0, kLongestCause)}];
}

}  // namespace layoutcheck
