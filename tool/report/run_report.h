#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/run/campaign.h"
#include "fuzz/run/findings.h"
#include "tool/commands/targets.h"
#include "tool/options.h"
#include "tool/report/ci_report.h"

namespace layoutcheck {

/// The end of a `fuzz`, `sweep`, `replay`, `shrink` or `roundtrip`.
struct RunSummary {
  std::optional<std::uint64_t> seed;
  std::string space;   ///< Of a sweep.
  std::string device;  ///< Of a round trip.
  std::optional<std::int64_t> leaks;
  Tally tally;
  double seconds = 0;
  std::span<const Finding> findings;
  HazardExamples hazard_examples;
  std::optional<OperatorChoice> operators;  ///< If calls were generated.
  SupportTable support;
  std::map<std::string_view, CaseRun> wrong_row_major;
  std::vector<Origin> fixed;  ///< Known findings that no longer fail.
  std::vector<CiItem> unreadable;
};

/// Whether the run has a finding that is not known, or under `--strict` anything that hurts.
bool has_failed(const RunSummary& summary, bool strict);

void print_summary(const RunSummary& summary, const Options& options);

}  // namespace layoutcheck
