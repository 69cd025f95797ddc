#include "tool/report/run_notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "layoutcheck/formats/input_error.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

std::string counts_text(const Counts<Field>& counts) {
  std::vector<std::string> parts;
  for (const Field field : kAll<Field>) {
    if (counts[field] > 0) parts.push_back(fmt::format("{} {}", field, with_commas(counts[field])));
  }
  return parts.empty() ? "nothing" : fmt::format("{}", fmt::join(parts, ", "));
}

void warn_of_little_compared(const RunSummary& summary, std::vector<Warning>& warnings) {
  const Tally& tally = summary.tally;
  const Counts<Field>& compared = tally.compared;
  // Each saved case is there for a reason, so even one that is not graded matters.
  if (tally.checked() > 0 && (summary.cases_are_saved ? 1 : 2) * tally.checked() < tally.cases) {
    warnings.push_back({"few cases graded",
                        fmt::format("only {} of {} were graded: the rest were declined or skipped",
                                    with_commas(tally.checked()), counted(tally.cases, "case"))});
  }
  const std::uint64_t accepted = tally.verdicts[Verdict::Accept];
  // Sizes with the elements in their order show as much as strides do.
  const std::uint64_t layouts =
      std::max({compared[Field::Strides], compared[Field::DimOrder], compared[Field::CallResults],
                std::min(compared[Field::Sizes], compared[Field::Digest])});
  const std::uint64_t elements = compared[Field::Digest] + compared[Field::Range];
  if (tally.checked() > 0 &&
      2 * (layouts + tally.grades[GradeKind::Finding] + tally.unchecked_answers) < accepted) {
    warnings.push_back(
        {"few layouts compared",
         fmt::format(
             R"(a layout was compared in only {} of {} that the target accepted: give "sizes", "dim_order" and "strides" beside "verdict")",
             with_commas(layouts), counted(accepted, "case"))});
  } else if (elements == 0 && tally.accepted_with_data > 0) {
    warnings.push_back(
        {"no elements compared",
         R"(no elements were compared, so bytes in the wrong order would pass: give a "digest")"});
  }
  if (tally.expects_left_out != Counts<Field>{}) {
    warnings.push_back(
        {"expects not compared",
         "these fields of an expect were not compared, as the target leaves them out or uses its "
         "own words: " +
             counts_text(tally.expects_left_out)});
  }
}

std::optional<std::string> find_next_to_nothing(const RunSummary& summary, const Options& options) {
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
  if (!summary.operators || options.shard.count > 1) return std::nullopt;
  std::set<std::string_view> reached;
  for (const auto& [name, support] : summary.support) {
    if (support.is_reached())
      std::ranges::copy(spellings_of(name), std::inserter(reached, reached.end()));
  }
  for (const std::string& glob : options.operators) {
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

}  // namespace

std::vector<Warning> warnings_of(const RunSummary& summary) {
  const Tally& tally = summary.tally;
  std::vector<Warning> warnings;
  warn_of_little_compared(summary, warnings);
  if (summary.sweep_size && tally.cases < *summary.sweep_size) {
    warnings.push_back(
        {"sweep stopped early",
         fmt::format("the sweep stopped early, after {} of {}, so it is no guarantee",
                     with_commas(tally.cases), counted(*summary.sweep_size, "case"))});
  }
  if (summary.missing_known) {
    warnings.push_back(
        {"no baseline", fmt::format("--known: {} does not exist, so no finding is known",
                                    summary.missing_known->string())});
  }
  if (summary.baseline.passing == 0 && std::ranges::any_of(summary.findings, &Finding::is_known)) {
    warnings.push_back(
        {"no passing cases",
         fmt::format("the baseline has no {}, so a new bug that fails as a known one does would "
                     "pass: run with --findings DIR, and move that file into the baseline",
                     kPassingFile)});
  }
  return warnings;
}

std::string compared_line(const Tally& tally) {
  return fmt::format("graded {} of {}; compared: {}", with_commas(tally.checked()),
                     counted(tally.cases, "case"), counts_text(tally.compared));
}

std::optional<std::string> find_shortfall(const RunSummary& summary, const Options& options) {
  if (options.min_compared.empty()) return find_next_to_nothing(summary, options);
  const Tally& tally = summary.tally;
  for (const auto& [field, percent] : options.min_compared) {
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

}  // namespace layoutcheck
