#include "fuzz/run/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {
namespace {

std::optional<std::string> find_next_to_nothing(const RunSummary& summary, const Demands& demands) {
  constexpr std::uint64_t kLeastPercent = 5;
  const Tally& tally = summary.tally;
  if (100 * tally.checked() < kLeastPercent * tally.cases) {
    return fmt::format(
        "only {} of {} were graded, which is under {}%: choose those that the target takes with "
        "--ops and --profile, or allow so few with --min-compared",
        with_commas(tally.checked()), counted(tally.cases, "case"), kLeastPercent);
  }
  if (const auto count = tally.call_statuses[CallStatus::Undecided];
      count > 0 && summary.cases_are_saved) {
    return fmt::format("{} could be shown neither right nor wrong: `layoutcheck check` says which",
                       counted(count, "saved call"));
  }
  if (demands.is_one_shard) return std::nullopt;
  std::set<std::string_view> reached;
  for (const std::string& name : summary.backend.operators) {
    std::ranges::copy(spellings_of(name), std::inserter(reached, reached.end()));
  }
  for (const auto& [name, support] : summary.support) {
    if (!support.is_reached()) continue;
    std::ranges::copy(spellings_of(name), std::inserter(reached, reached.end()));
  }
  for (const std::string& glob : demands.operators) {
    const auto matches = [&](std::string_view name) { return matches_glob(name, glob); };
    if (!reached.contains(glob) && std::ranges::none_of(reached, matches)) {
      return fmt::format(
          "no call of {} was compared: run more cases, leave it out of --operators, or allow that "
          "with --min-compared",
          quote(glob));
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_shortfall(const RunSummary& summary, const Demands& demands) {
  const Tally& tally = summary.tally;
  FieldSet lacking = tally.asked_in_vain;
  for (const auto& [field, percent] : demands.min_compared) lacking.remove(field);
  if (!lacking.empty()) {
    return fmt::format(
        "an expect has {}, which the target leaves out: have it give that, or allow that with "
        "--min-compared {}=0%",
        fmt::join(lacking.list(), " and "), fmt::join(lacking.list(), "=0% --min-compared "));
  }
  if (demands.min_compared.empty()) return find_next_to_nothing(summary, demands);
  for (const auto& [field, percent] : demands.min_compared) {
    const auto count = static_cast<double>(tally.compared[field]);
    if (100 * count >= percent * static_cast<double>(std::max<std::uint64_t>(tally.cases, 1))) {
      continue;
    }
    return fmt::format(
        "--min-compared asks for {} in {:g}% of the cases, and it was compared in {} of {}", field,
        percent, with_commas(tally.compared[field]), with_commas(tally.cases));
  }
  return std::nullopt;
}

// Why a run that has no finding still shows nothing, or too little.
std::optional<std::string> find_no_pass(const RunSummary& summary, const Demands& demands) {
  const Tally& tally = summary.tally;
  if (!summary.trouble.undecided.empty()) return summary.trouble.undecided;
  // A known crash is no proof that the target can answer the cases that were then skipped.
  const bool has_compared =
      tally.verdicts[Verdict::Accept] + tally.verdicts[Verdict::Reject] > tally.unchecked_answers;
  if (has_compared || (tally.cases > 0 && tally.checked() == tally.cases) || summary.has_failed) {
    return find_shortfall(summary, demands);
  }
  return tally.verdicts[Verdict::Unsupported] > 0
             ? "no case was checked: the target supports none of them. Choose others with --ops "
               "or --profile"
             : "no case was checked: give cases that the target takes";
}

}  // namespace

void RunSummary::conclude(const Demands& demands) {
  has_failed = count_new() > 0 || !trouble.bad_exit.empty() ||
               (demands.strict && tally.grades[GradeKind::Hazard] > 0);
  if (was_interrupted()) error = "the run was interrupted";
  if (error.empty()) error = find_no_pass(*this, demands).value_or("");
}

}  // namespace layoutcheck
