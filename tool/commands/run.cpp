#include "tool/commands/run.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/input_error.h"
#include "tool/report/run_notes.h"

namespace layoutcheck {

Run::Run(const Options& options, Checker& checker)
    : options_(options),
      checker_(checker),
      reports_(options),
      inputs_(options.profiles,
              [this](const Origin& origin, const std::string& cause) {
                ++summary_.unreadable;
                reports_.add_unreadable(origin, cause);
              }),
      book_(checker, options.findings),
      campaign_(checker, book_, {options.time, options.max_findings}, [this](const Tally& tally) {
        progress_.update(tally.cases, book_.new_findings());
      }) {
  stop_on_signals();
  std::signal(SIGPIPE, SIG_IGN);  // The findings are saved even if no one reads the report.
}

void Run::load_known(const std::filesystem::path& folder) {
  if (std::error_code error; !std::filesystem::exists(folder, error) && !error) {
    summary_.missing_known = folder;
    return;
  }
  std::vector<PlacedCase> cases;
  for (const auto& file : inputs_.files_in(folder)) {
    inputs_.read(file, [&](const PlacedCase& placed) { cases.push_back(placed); });
  }
  if (inputs_.had_errors()) {
    summary_.error = "--known: the findings could not all be read";
  } else {
    summary_.baseline = campaign_.load_baseline(cases);
  }
}

ExitStatus Run::complete(const std::function<void()>& work) {
  try {
    if (options_.known) load_known(*options_.known);
    if (summary_.error.empty()) work();
  } catch (const FatalFailure& fatal) {
    campaign_.report_fatal(fatal.case_run);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    summary_.error = error.what();
  }
  return finish();
}

void Run::announce(const std::string& line) const {
  std::fputs((line + '\n').c_str(), options_.format == Format::Text ? stdout : stderr);
  std::fflush(stdout);
}

void Run::replay(const std::vector<std::string>& paths, bool holds_to_expect) {
  summary_.cases_are_saved = true;
  std::vector<PlacedCase> batch;
  std::uint64_t index = 0;
  const auto refuse = std::bind_front(&Inputs::refuse, &inputs_);
  const auto take = [&](PlacedCase placed) {
    if (index++ % options_.shard.count != options_.shard.number - 1 || campaign_.has_enough()) {
      return;
    }
    if (placed.saved.is_intermittent() && placed.saved.sequence.is_alone()) {
      summary_.trouble += {.undecided = place_of(placed.origin) +
                                        " has no sequence that shows its failure, so a pass shows "
                                        "nothing: repeat the run that found it"};
    }
    if (!holds_to_expect) placed.saved.expect.reset();
    batch.push_back(std::move(placed));
    if (batch.size() == checker_.batch_size()) campaign_.replay(std::exchange(batch, {}), refuse);
  };
  for (const std::string& path : paths) {
    for (const auto& file : inputs_.files_in(path)) inputs_.read(file, take);
  }
  if (!stop_requested()) campaign_.replay(batch, refuse);
  campaign_.end_replay();
}

ExitStatus Run::finish() {
  progress_.erase();
  summary_.tally = campaign_.tally();
  summary_.seconds = progress_.seconds();
  summary_.findings = book_.findings();
  summary_.support = campaign_.support();
  summary_.backend = campaign_.backend_tally();
  summary_.untraced = book_.untraced();
  summary_.target_version = checker_.target_version();
  if (summary_.target_version.empty() && summary_.operators) {
    summary_.target_version = summary_.operators->target_version;
  }
  summary_.hazard_examples = campaign_.hazard_examples();
  summary_.trouble += campaign_.trouble();
  summary_.conclude(
      {options_.strict, options_.min_compared, options_.operators, options_.shard.count > 1});
  report_run(summary_, options_, reports_);
  // The text has them too, and a terminal or a log should show each once.
  if (options_.format != Format::Text || !is_stderr_also_stdout()) {
    for (const Warning& warning : warnings_of(summary_)) say("warning: " + warning.text);
  }
  std::fflush(stdout);
  if (!summary_.error.empty()) say(summary_.error);
  if (inputs_.had_errors()) return ExitStatus::BadInput;
  if (summary_.has_failed) return ExitStatus::Failed;
  return summary_.error.empty() ? ExitStatus::Clean : ExitStatus::CouldNotRun;
}

void report_failure_to_start(const Options& options, const std::string& cause) {
  RunSummary summary;
  summary.error = cause;
  Reports reports(options);
  report_run(summary, options, reports);
}

}  // namespace layoutcheck
