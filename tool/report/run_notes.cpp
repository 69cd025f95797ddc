#include "tool/report/run_notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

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
  if (summary.taken_on_trust > 0) {
    warnings.push_back(
        {"known findings not confirmed", fmt::format("{} fail as a known finding does, and there "
                                                     "was no time to show that it is the same bug",
                                                     counted(summary.taken_on_trust, "case"))});
  }
  if (tally.unconfirmed_faults > 0) {
    warnings.push_back(
        {"unconfirmed faults",
         fmt::format("{} times the target crashed, hung, broke the protocol or gave a wrong "
                     "result, and the case that was run again alone did not do so",
                     tally.unconfirmed_faults),
         true});
  }
  if (!summary.unconfirmed.empty()) {
    const auto named = summary.unconfirmed | std::views::take(10) |
                       std::views::transform([](const Origin& origin) { return place_of(origin); });
    warnings.push_back(
        {"unconfirmed cases",
         fmt::format("{} failed, but not repeatably in a new process: {}{}",
                     counted(summary.unconfirmed.size(), "saved case"), fmt::join(named, ", "),
                     named.size() < summary.unconfirmed.size() ? ", ..." : ""),
         true});
  }
  if (!summary.bad_exit.empty()) {
    warnings.push_back({"bad exit", "the target " + summary.bad_exit, true});
  }
  return warnings;
}

std::string compared_line(const Tally& tally) {
  return fmt::format("graded {} of {}; compared: {}", with_commas(tally.checked()),
                     counted(tally.cases, "case"), counts_text(tally.compared));
}

std::optional<std::string> find_shortfall(const Tally& tally, const Options& options) {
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
