#pragma once

#include "fuzz/operators/choice.h"
#include "fuzz/run/campaign.h"

namespace layoutcheck {

/// What a run has to show in order to pass, besides having no new finding.
struct Demands {
  bool strict = false;
  std::span<const std::pair<Field, double>> min_compared;  ///< In percent of the cases.
  std::span<const std::string> operators;  ///< A call that matches each must be compared.
  bool is_one_shard = false;
};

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
  BackendTally backend;
  std::uint64_t untraced = 0;  ///< See `FindingBook`.
  std::string target_version;  ///< With its kernel library, if it was sent operator calls.
  BaselineState baseline;
  std::optional<std::filesystem::path> missing_known;
  Trouble trouble;
  std::uint64_t unreadable = 0;  ///< Inputs.
  std::string error;             ///< Why the run could not be finished, or does not count.
  /// By a finding that is not known, a target that ended badly, or a hazard that is not allowed.
  bool has_failed = false;

  /// Sets the last two. The run passes only if neither is then set.
  void conclude(const Demands& demands);
  std::size_t count_new() const { return std::ranges::count(findings, false, &Finding::is_known); }
};

}  // namespace layoutcheck
