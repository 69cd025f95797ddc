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
  bool cases_are_saved = false;  ///< They were read from files, and not generated.
  std::optional<std::uint64_t> seed;
  std::string space;                        ///< Of a sweep.
  std::optional<std::uint64_t> sweep_size;  ///< Of this shard.
  std::string device;                       ///< Of a round trip.
  std::optional<std::int64_t> leaks;
  Tally tally;
  double seconds = 0;
  std::span<const Finding> findings;
  HazardExamples hazard_examples;
  std::optional<OperatorChoice> operators;  ///< If calls were generated.
  SupportTable support;
  std::string target_version;  ///< With its kernel library, if it was sent operator calls.
  BaselineState baseline;
  std::optional<std::filesystem::path> missing_known;
  Trouble trouble;
  std::vector<CiItem> unreadable;
  std::string error;  ///< Why the run could not be finished, or does not count.
};

/// Whether the run has a finding that is not known, a target that ended badly, or under `--strict`
/// a hazard.
bool has_failed(const RunSummary& summary, bool strict);

void print_summary(const RunSummary& summary, const Options& options, Output& out);

}  // namespace layoutcheck
