#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>

#include "fuzz/run/baseline.h"
#include "fuzz/run/findings.h"
#include "fuzz/run/workers.h"

namespace layoutcheck {

struct CampaignLimits {
  std::optional<std::chrono::microseconds> time{};
  std::size_t max_findings = std::numeric_limits<std::size_t>::max();
};

/// The first case of a run that has each hazard. One that was not read has no origin.
using HazardExamples = std::map<Hazard, PlacedCase>;

/// Runs cases, counts them, and has the failing ones shrunk and filed.
class Campaign {
 public:
  /// `checker` is the book's own. `on_progress` is called between blocks of cases.
  Campaign(Checker& checker, FindingBook& book, CampaignLimits limits = {},
           std::function<void(const Tally&)> on_progress = nullptr);

  /// Comes before any case of the run, and does not count against its time.
  BaselineState load_baseline(std::span<const PlacedCase> cases);
  /// Blocks are counted in order, so the counts and findings are the same for any number of jobs.
  void run_in_workers(CaseSource source, std::size_t jobs, const CheckerFactory& make_checker);
  /// For a device, whose state does not survive a fork, and for a backend, which has its own jobs.
  void run_here(CaseSource source);
  /// Runs one batch, and holds each case to its `expect`. `refuse` hears of one that cannot be
  /// compared.
  void replay(std::span<const PlacedCase> cases,
              const std::function<void(const Origin&, const std::string&)>& refuse);
  /// Ends the target that `replay` used, and takes note of how it exits.
  void end_replay();
  /// Records a failure after which nothing more can be run.
  void report_fatal(const CaseRun& case_run);

  const Tally& tally() const { return tally_; }
  /// What the target did wrong as a whole, and what keeps the run from deciding.
  Trouble trouble() const;
  const HazardExamples& hazard_examples() const { return hazard_examples_; }
  SupportTable support() const;
  const BackendTally& backend_tally() const { return backend_tally_; }
  /// Whether it has as many findings as were asked for.
  bool has_enough() const { return book_.new_findings() >= limits_.max_findings; }

 private:
  void absorb(const CaseSource& source, const BlockResult& result);
  void absorb(const Trouble& trouble);
  void absorb(const std::vector<OperatorSupport>& rows);
  void begin(CaseSource& source);
  void file_if_failing(CaseRun& case_run, const PlacedCase& placed);
  void report_death(const CaseSource& source, const DeadWorker& death,
                    const CheckerFactory& make_checker);

  Checker& checker_;
  FindingBook& book_;
  CampaignLimits limits_;
  std::function<void(const Tally&)> on_progress_;
  Tally tally_;
  Trouble trouble_;
  PassingCases passing_;
  std::deque<AnyCase> replayed_;  // The last few thousand.
  std::optional<PlacedCase> last_replayed_;
  HazardExamples hazard_examples_;
  SupportTable support_;
  BackendTally backend_tally_;
};

}  // namespace layoutcheck
