#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>

#include "fuzz/run/findings.h"
#include "fuzz/run/workers.h"

namespace layoutcheck {

struct CampaignLimits {
  std::optional<std::chrono::microseconds> time{};
  std::size_t max_findings = std::numeric_limits<std::size_t>::max();
};

/// A case from a file.
struct PlacedCase {
  SavedCase saved;
  Origin origin;
};

/// The first case of a run that has each hazard. One that was not read has no origin.
using HazardExamples = std::map<Hazard, PlacedCase>;

/// Runs cases, counts them, and has the failing ones shrunk and filed.
class Campaign {
 public:
  /// `checker` is the book's own. `on_progress` is called between blocks of cases.
  Campaign(Checker& checker, FindingBook& book, CampaignLimits limits = {},
           std::function<void(const Tally&)> on_progress = nullptr);

  /// Blocks are counted in order, so the counts and findings are the same for any number of jobs.
  void run_in_workers(const CaseSource& source, std::size_t jobs,
                      const CheckerFactory& make_checker);
  /// For a device, whose state does not survive a fork.
  void run_here(const CaseSource& source);
  /// Also holds each case to its `expect`. `refuse` hears of one that cannot be compared.
  void replay(std::span<const PlacedCase> cases,
              const std::function<void(const Origin&, const std::string&)>& refuse);
  /// Ends the target that `replay` used, and takes note of how it exits.
  void end_replay();
  /// Records a failure after which nothing more can be run.
  void report_fatal(const CaseRun& case_run);

  const Tally& tally() const { return tally_; }
  const std::string& bad_exit() const { return bad_exit_; }
  /// The saved cases that failed, but not repeatably.
  const std::vector<Origin>& unconfirmed() const { return unconfirmed_; }
  const HazardExamples& hazard_examples() const { return hazard_examples_; }
  const SupportTable& support() const { return support_; }
  /// For each operator that is wrong even row-major, a small call that shows it.
  const std::map<std::string_view, CaseRun>& wrong_row_major() const { return wrong_row_major_; }
  /// Whether it has as many findings as were asked for.
  bool has_enough() const { return book_.new_findings() >= limits_.max_findings; }

 private:
  void absorb(const CaseSource& source, const BlockResult& result);
  void absorb(const Trouble& trouble);
  void file_if_failing(CaseRun& case_run, const PlacedCase& placed);
  void note_wrong_row_major(const CaseRun& case_run);
  void report_death(const CaseSource& source, const DeadWorker& death);

  Checker& checker_;
  FindingBook& book_;
  CampaignLimits limits_;
  std::function<void(const Tally&)> on_progress_;
  Tally tally_;
  std::string bad_exit_;
  std::vector<Origin> unconfirmed_;
  std::optional<PlacedCase> last_replayed_;
  HazardExamples hazard_examples_;
  SupportTable support_;
  std::map<std::string_view, CaseRun> wrong_row_major_;
};

}  // namespace layoutcheck
