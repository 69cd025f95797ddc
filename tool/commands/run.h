#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fuzz/run/campaign.h"
#include "tool/commands/targets.h"
#include "tool/inputs.h"
#include "tool/options.h"
#include "tool/report/run_report.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

/// What the commands that end in a summary share: the findings, the progress line and the status.
class Run {
 public:
  Run(const Options& options, Checker& checker);

  /// Tells the user something ahead of the results: on stdout, unless a program is reading that.
  void announce(const std::string& line) const;
  /// Runs this process's shard of the cases in files and folders.
  void replay(const std::vector<std::string>& paths, bool holds_to_expect);
  /// Loads the baseline, does the work, and writes the reports, even if the work could not be done.
  ExitStatus complete(const std::function<void()>& work);

  Campaign& campaign() { return campaign_; }
  RunSummary& summary() { return summary_; }

 private:
  void load_known(const std::filesystem::path& folder);
  ExitStatus finish();

  const Options& options_;
  Checker& checker_;
  Reports reports_;
  RunSummary summary_;
  Inputs inputs_;
  FindingBook book_;
  ProgressLine progress_;
  Campaign campaign_;
};

/// Writes the reports of a command that could not get as far as a `Run`.
void report_failure_to_start(const Options& options, const std::string& cause);

}  // namespace layoutcheck
