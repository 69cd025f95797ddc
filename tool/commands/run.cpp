#include "tool/commands/run.h"

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "fuzz/protocol/stop.h"
#include "layoutcheck/formats/input_error.h"
#include "tool/report/reproducer.h"

namespace layoutcheck {

Run::Run(const Options& options, Checker& checker)
    : options_(options),
      checker_(checker),
      inputs_(options.profiles,
              [this](const Origin& origin, const std::string& cause) {
                if (options_.format == Format::Junit || options_.format == Format::Github) {
                  summary_.unreadable.push_back(
                      {CiItem::Result::Unreadable, place_of(origin), cause, origin});
                }
              }),
      book_(checker, options.findings, reproducer_of),
      campaign_(checker, book_, {options.time, options.max_findings}, [this](const Tally& tally) {
        progress_.update(tally.cases, book_.new_findings());
      }) {
  stop_on_signals();
  if (options.known) load_known(*options.known);
}

void Run::load_known(const std::filesystem::path& folder) {
  for (const auto& file : inputs_.files_in(folder)) {
    inputs_.read(file, [&](const PlacedCase& placed) {
      if (!book_.add_known(placed.saved.any())) summary_.fixed.push_back(placed.origin);
    });
  }
  if (inputs_.had_errors()) throw InputError("--known: the findings could not all be read");
}

void Run::announce(const std::string& line) const {
  fmt::print(options_.format == Format::Text ? stdout : stderr, "{}\n", line);
  std::fflush(stdout);
}

void Run::replay(const std::vector<std::string>& paths, bool holds_to_expect) {
  std::vector<PlacedCase> batch;
  std::uint64_t index = 0;
  const auto take = [&](PlacedCase placed) {
    if (index++ % options_.shard.count != options_.shard.number - 1 || campaign_.has_enough()) {
      return;
    }
    if (!holds_to_expect) placed.saved.expect.reset();
    batch.push_back(std::move(placed));
    if (batch.size() == checker_.batch_size()) campaign_.replay(std::exchange(batch, {}));
  };
  for (const std::string& path : paths) {
    for (const auto& file : inputs_.files_in(path)) inputs_.read(file, take);
  }
  if (!stop_requested()) campaign_.replay(batch);
}

ExitStatus Run::finish() {
  progress_.erase();
  summary_.tally = campaign_.tally();
  summary_.seconds = progress_.seconds();
  summary_.findings = book_.findings();
  summary_.support = campaign_.support();
  summary_.wrong_row_major = campaign_.wrong_row_major();
  summary_.hazard_examples = campaign_.hazard_examples();
  const Tally& tally = summary_.tally;
  const bool failed = has_failed(summary_, options_.strict);
  if (tally.cases > 0 || options_.format != Format::Text || was_interrupted()) {
    print_summary(summary_, options_);
  }
  if (tally.unconfirmed_faults > 0) {
    say(
        fmt::format("warning: {} times the target crashed, hung or broke the protocol, and no case "
                    "did so alone",
                    tally.unconfirmed_faults));
  }
  if (inputs_.had_errors()) return ExitStatus::BadInput;
  if (failed) return ExitStatus::Failed;
  // A known crash is no proof that the target can answer the cases that were then skipped.
  const bool has_compared =
      tally.verdicts[Verdict::Accept] + tally.verdicts[Verdict::Reject] > tally.unchecked_answers;
  if (has_compared || (tally.cases > 0 && tally.checked() == tally.cases) || was_interrupted()) {
    return ExitStatus::Clean;
  }
  say(tally.verdicts[Verdict::Unsupported] > 0 && summary_.wrong_row_major.empty()
          ? "no case was checked: the target supports none of them"
          : "no case was checked");
  return ExitStatus::CouldNotRun;
}

}  // namespace layoutcheck
