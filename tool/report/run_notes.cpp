#include "tool/report/run_notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/words.h"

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
  const std::uint64_t elements =
      compared[Field::Digest] + compared[Field::Elements] + compared[Field::Range];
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
  if (summary.untraced > 0) {
    warnings.push_back(
        {"failures not traced", fmt::format("time ran out before {} could be traced to a cause: "
                                            "run it again with --known, or raise --time",
                                            counted(summary.untraced, "failing program"))});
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

}  // namespace layoutcheck
