#include "tool/report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "layoutcheck/formats/case_writer.h"
#include "tool/report/finding_text.h"
#include "tool/report/mermaid.h"
#include "tool/report/run_notes.h"
#include "tool/report/support_report.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

using Result = CiItem::Result;

std::string closing_line(const RunSummary& summary, bool names_target = true) {
  const std::size_t findings = summary.count_new();
  const bool has_known = findings < summary.findings.size();
  std::string line = fmt::format("{} in {}",
                                 findings == 0 ? (has_known ? "no new findings" : "no findings")
                                               : counted(findings, "finding"),
                                 counted(summary.tally.cases, "case"));
  if (const std::uint64_t count = summary.tally.unchecked_answers) {
    line += fmt::format(" ({} answered and not checked)", with_commas(count));
  }
  if (summary.seed) line += fmt::format(", seed {}", *summary.seed);
  if (!summary.device.empty()) line += ", on " + summary.device;
  if (names_target && !summary.target_version.empty()) line += ", with " + summary.target_version;
  if (findings == 0 && !summary.trouble.bad_exit.empty()) {
    line += ", but the target ended badly";
  } else if (findings == 0 && summary.has_failed) {
    line += ", but --strict fails on hazards";
  } else if (findings == 0 && !summary.error.empty()) {
    line += ", which is no pass";
  }
  return line;
}

std::string hazard_text(const PlacedCase& first, std::uint64_t count) {
  const std::string place = first.origin.file.empty() ? "" : ", at " + place_of(first.origin) + ",";
  return fmt::format("{}, and the first{} is {}", counted(count, "case"), place,
                     dump(first.saved.test));
}

template <Named Enum>
Json counts_json(const Counts<Enum>& counts) {
  Json json;
  for (const Enum value : kAll<Enum>) json[name_of(value)] = counts[value];
  return json;
}

// The cases of the run that could have failed as the finding's did.
std::uint64_t cases_like(const Finding& finding, const RunSummary& summary) {
  const auto row = summary.support.find(finding.way.call);
  return std::max(finding.count,
                  row == summary.support.end() ? summary.tally.cases : row->second.calls);
}

// An intermittent finding has its rate, where another has its count.
std::string count_text(const Finding& finding, const RunSummary& summary) {
  if (!finding.way.is_intermittent) return counted(finding.count, "case");
  const std::uint64_t all = cases_like(finding, summary);
  return fmt::format("{} of {}, {:.3g}%", with_commas(finding.count), counted(all, "case"),
                     100 * static_cast<double>(finding.count) /
                         static_cast<double>(std::max<std::uint64_t>(all, 1)));
}

bool is_of_operator(const Finding& finding) {
  return kind_of(finding.case_run.test).cell_of(finding.case_run.test).has_value();
}

std::optional<Exposure> exposure_of(const Finding& finding) {
  return kind_of(finding.case_run.test).exposure(finding.case_run.test);
}

Json finding_json(const Finding& finding, const RunSummary& summary) {
  const CaseRun& case_run = finding.case_run;
  const auto origin_json = [](const Origin& origin) {
    return Json{{"file", origin.file}, {"line", origin.line}, {"name", origin.name}};
  };
  Json json{{"signature", finding.signature},
            {"count", finding.count},
            {"case", case_run.test},
            {"outcome", kind_of(case_run.test).shown_outcome(case_run)},
            {"expected", without_elements(case_run.expected)},
            {"file", finding.file.empty() ? Json() : Json(finding.file.string())},
            {"message", finding_message(finding)},
            {"from", json_list(finding.origins, origin_json)}};
  set_if_given(json, "caveat", finding.caveat);
  if (finding.way.is_intermittent) {
    json.update({{"out_of", cases_like(finding, summary)},
                 {"runs", finding.sequence.runs},
                 {"after", finding.sequence.after}});
  }
  if (is_of_operator(finding)) json["operator"] = finding.way.call;
  set_if_given(json, "exposure", exposure_of(finding));
  if (std::holds_alternative<ProgramCase>(case_run.test)) {
    json["layout"] = case_run.grade.is_about_layout;
  }
  if (const auto program = reproducer_of(finding); program && !program->extension.empty()) {
    json["reproducer"] = program->text;
  }
  return json;
}

Json summary_json(const RunSummary& summary) {
  const Tally& tally = summary.tally;
  std::uint64_t unconfirmed = 0;
  for (const Finding& finding : summary.findings) {
    if (finding.way.is_intermittent) unconfirmed += finding.count;
  }
  Json json{{"seed", summary.seed}};
  set_if_given(json, "space", summary.space);
  set_if_given(json, "target", summary.target_version);
  if (!summary.device.empty()) json.update({{"device", summary.device}, {"leaks", summary.leaks}});
  json.update({{"cases", tally.cases},
               {"accepted", tally.verdicts[Verdict::Accept]},
               {"rejected", tally.verdicts[Verdict::Reject]},
               {"unsupported", tally.verdicts[Verdict::Unsupported]},
               {"skipped", tally.verdicts[Verdict::Skipped]},
               {"unchecked", tally.unchecked_answers},
               {"overflows", tally.overflows},
               {"unconfirmed", unconfirmed},
               {"undecided", tally.call_statuses[CallStatus::Undecided]},
               {"seconds", std::round(summary.seconds * 1000) / 1000},
               {"compared", counts_json(tally.compared)},
               {"not_compared", counts_json(tally.expects_left_out)},
               {"differences", counts_json(tally.differences)},
               {"hazards", counts_json(tally.hazards)},
               {"reasons", counts_json(tally.reasons)},
               {"findings", Json::array()},
               {"known", Json::array()},
               {"fixed", json_list(summary.baseline.fixed, &Origin::file)},
               {"unchecked_known", json_list(summary.baseline.unchecked, &Origin::file)},
               {"warnings", json_list(warnings_of(summary), &Warning::text)}});
  for (const Finding& finding : summary.findings) {
    json[finding.is_known ? "known" : "findings"].push_back(finding_json(finding, summary));
  }
  for (const auto& [refusal, count] : summary.backend.refusals) {
    json["refusals"].push_back(
        {{"stage", refusal.first}, {"cause", refusal.second}, {"count", count}});
  }
  if (summary.unreadable > 0) json["unreadable"] = summary.unreadable;
  set_if_given(json, "bad_exit", summary.trouble.bad_exit);
  set_if_given(json, "error", summary.error);
  set_if_given(json, "operators", operators_json(summary));
  return json;
}

// A refusal is no fault, so a person does not read the protocol's word for it.
std::string_view label_of(Verdict verdict) {
  return word_list("accepted", "refused", "declined", "skipped", "crashed", "hung",
                   "garbled")[index_of(verdict)];
}
std::string_view label_of(Named auto value) { return name_of(value); }

template <Named Enum>
std::string section_text(std::string_view title, const Counts<Enum>& counts, std::uint64_t cases) {
  std::string rows;
  for (const Enum value : kAll<Enum>) {
    if (counts[value] == 0) continue;
    rows += fmt::format("  {:<18}{:>14}{:>7.1f}%\n", label_of(value), with_commas(counts[value]),
                        100.0 * static_cast<double>(counts[value]) / static_cast<double>(cases));
  }
  return rows.empty() ? "" : fmt::format("{}\n{}", paint(Tone::Strong, title), rows);
}

std::string refusals_text(const Refusals& refusals) {
  constexpr std::size_t kMostCauses = 8;
  std::vector<std::pair<Refusals::key_type, std::uint64_t>> rows(refusals.begin(), refusals.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  std::string text =
      rows.empty() ? "" : paint(Tone::Strong, "clean refusals, by stage and cause") + '\n';
  for (const auto& [refusal, count] : rows | std::views::take(kMostCauses)) {
    text += fmt::format("  {:<8}{:>6}  {}\n", refusal.first, with_commas(count),
                        printable(refusal.second));
  }
  if (rows.size() <= kMostCauses) return text;
  return text + fmt::format("  and {}, which --format json lists\n",
                            counted(rows.size() - kMostCauses, "more cause"));
}

std::string verdicts_line(const RunSummary& summary) {
  std::vector<std::string> parts;
  for (const Verdict verdict : kAll<Verdict>) {
    if (const std::uint64_t count = summary.tally.verdicts[verdict]) {
      parts.push_back(fmt::format("{} {}", with_commas(count), label_of(verdict)));
    }
  }
  if (summary.leaks) parts.push_back(counted(*summary.leaks, "leak"));
  return fmt::format("graded {} of {}: {}\n", with_commas(summary.tally.checked()),
                     counted(summary.tally.cases, "case"), fmt::join(parts, ", "));
}

std::string counters_text(const RunSummary& summary, const Options& options) {
  if (!options.verbose) return verdicts_line(summary) + operators_text(summary, options.support);
  const Tally& tally = summary.tally;
  return section_text("verdicts", tally.verdicts, tally.cases) +
         section_text("compared", tally.compared, tally.cases) +
         section_text("differences from PyTorch, on purpose", tally.differences, tally.cases) +
         section_text(options.strict ? "hazards, which fail a --strict run" : "hazards",
                      tally.hazards, tally.cases) +
         fmt::format("{:<20}{:>14}\n", "signed overflows", with_commas(tally.overflows)) +
         (summary.leaks ? fmt::format("{:<20}{:>14}\n", "leaks", *summary.leaks) : "") +
         refusals_text(summary.backend.refusals) + operators_text(summary, options.support);
}

std::string counters_markdown(const RunSummary& summary) {
  std::string text = "\n| verdict | cases |\n|---|--:|\n";
  for (const Verdict verdict : kAll<Verdict>) {
    if (const std::uint64_t count = summary.tally.verdicts[verdict]) {
      text += fmt::format("| {} | {} |\n", label_of(verdict), with_commas(count));
    }
  }
  if (const std::size_t known = summary.findings.size() - summary.count_new()) {
    text += fmt::format("\n{} still failing.\n", counted(known, "known finding"));
  }
  return text;
}

// More findings among operator calls than this get a line each.
constexpr std::ptrdiff_t kMostInDetail = 3;

bool is_new_call(const Finding& finding) {
  return !finding.is_known && is_of_operator(finding) && !finding.way.is_intermittent;
}

std::string symptom_line(const Finding& finding) {
  const std::string text = printable(finding_message(finding));
  return text.substr(0, text.find_first_of(";\n"));
}

// Those that a user is likeliest to meet come first.
std::vector<const Finding*> ranked_new_findings(const RunSummary& summary) {
  std::vector<const Finding*> sorted;
  for (const Finding& finding : summary.findings) {
    if (!finding.is_known) sorted.push_back(&finding);
  }
  std::ranges::sort(sorted, {}, [](const Finding* finding) {
    return std::pair(exposure_of(*finding), std::string_view(finding->signature));
  });
  return sorted;
}

// The overloads of an operator mostly share its cause, so they count once.
std::string table_heading(std::span<const Finding* const> findings) {
  std::set<std::string_view> names;
  for (const Finding* const finding : findings) {
    const std::string_view name = spellings_of(finding->way.call)[2];
    names.insert(name.substr(0, name.find_last_not_of('_') + 1));
  }
  const auto exposure = exposure_of(*findings.front());
  constexpr auto kWords = word_list("in public calls", "with out=", "private");
  return fmt::format("{}{}{}", counted(names.size(), "operator"), exposure ? ", " : "",
                     exposure ? kWords[index_of(*exposure)] : "");
}

std::string calls_table(const RunSummary& summary, const Options& options) {
  std::vector<const Finding*> findings = ranked_new_findings(summary);
  std::erase_if(findings, [](const Finding* finding) { return !is_new_call(*finding); });
  const auto are_alike = [](const Finding* a, const Finding* b) {
    return exposure_of(*a) == exposure_of(*b);
  };
  std::string text;
  for (const auto part : findings | std::views::chunk_by(are_alike)) {
    text += text.empty() ? "" : "\n";
    text += paint(Tone::Bad, fmt::format("{:<44} {:<32} {}", table_heading(part),
                                         "tensors that are not row-major", "symptom"));
    for (const Finding* const finding : part) {
      const AnyCase& test = finding->case_run.test;
      text += fmt::format("\n  {:<42} {:<32} {}", printable(kind_of(test).last_call(test)),
                          printable(kind_of(test).layouts_text(test)), symptom_line(*finding));
      if (finding->origins.empty()) continue;
      text += "; from " + printable(origin_text(finding->origins[0]));
    }
  }
  return text + (options.findings
                     ? fmt::format("\nEach is in {}, with a program that shows it.\n\n",
                                   printable(options.findings->string()))
                     : "\nFor each one's call and a program that shows it, add --findings DIR, "
                       "or --operators NAME.\n\n");
}

std::string findings_markdown(const RunSummary& summary) {
  std::string text = fmt::format("## layoutcheck: {}\n", closing_line(summary, false));
  if (!summary.target_version.empty()) {
    text += fmt::format("\nThe target is {}.\n", markdown_code(summary.target_version));
  }
  text += fmt::format("\n{}\n", compared_line(summary.tally));
  if (summary.count_new() > 0) {
    text += "\n| finding | cases | symptom | smallest case |\n|---|--:|---|---|\n";
  }
  for (const Finding* const finding : ranked_new_findings(summary)) {
    const AnyCase& test = finding->case_run.test;
    const auto exposure = exposure_of(*finding);
    text += fmt::format(
        "| {}{}{} | {} | {} | {} |\n", markdown_code(finding->signature),
        exposure ? fmt::format(" ({})", *exposure) : "",
        finding->origins.empty() ? ""
                                 : "<br>from " + markdown_code(origin_text(finding->origins[0])),
        finding->way.is_intermittent ? count_text(*finding, summary) : with_commas(finding->count),
        markdown_code(symptom_line(*finding)), markdown_code(kind_of(test).text(test)));
  }
  for (const Finding* const finding : ranked_new_findings(summary)) {
    text +=
        mermaid_of(finding->signature, kind_of(finding->case_run.test).sketch(finding->case_run));
  }
  return text;
}

CiItem ci_item(const Finding& finding, const RunSummary& summary, const Options& options) {
  const Origin origin =
      finding.origins.empty() ? Origin{finding.file.string()} : finding.origins.front();
  const std::string title = finding.signature + (origin.name.empty() ? "" : ": " + origin.name);
  if (finding.is_known) return {Result::Skipped, title, "a known finding", origin};
  return {Result::Failed, title,
          finding_text(finding, options, true) +
              (finding.way.is_intermittent ? "\n  rate      " + count_text(finding, summary) : ""),
          origin};
}

// One line for a list that may be long, or with `in_full` one for each entry.
std::string list_text(std::string_view label, const std::vector<std::string>& entries,
                      bool in_full) {
  if (entries.empty()) return "";
  const std::size_t shown =
      in_full ? entries.size() : std::min<std::size_t>(entries.size(), kMostInDetail);
  std::string text = fmt::format("{}: ", label);
  for (std::size_t i = 0; i < shown; ++i) {
    text += (i == 0 ? "" : in_full ? fmt::format("\n{}: ", label) : ", ") + printable(entries[i]);
  }
  if (shown < entries.size()) {
    text += fmt::format(", and {} more that --verbose names", entries.size() - shown);
  }
  return text + '\n';
}

std::string known_text(const RunSummary& summary, bool in_full) {
  std::vector<std::string> known;
  for (const Finding& finding : summary.findings) {
    if (finding.is_known) {
      known.push_back(fmt::format("{} ({})", finding.signature, counted(finding.count, "case")));
    }
  }
  return list_text("known", known, in_full);
}

void add_findings(const RunSummary& summary, const Options& options, Reports& reports) {
  const bool has_table = std::ranges::count_if(summary.findings, is_new_call) > kMostInDetail;
  reports.add({.text = [&] { return has_table ? calls_table(summary, options) : ""; },
               .markdown = [&] { return findings_markdown(summary); }});
  for (const Finding& finding : summary.findings) {
    const auto text = [&]() -> std::string {
      if (finding.is_known || (has_table && is_new_call(finding))) return "";
      return fmt::format("{} {} ({}): {}\n\n", paint(Tone::Bad, "finding"), finding.signature,
                         count_text(finding, summary),
                         finding_text(finding, options, options.verbose));
    };
    reports.add({.text = text, .ci = [&] { return ci_item(finding, summary, options); }});
  }
  if (!options.strict) return;
  for (const auto& [hazard, first] : summary.hazard_examples) {
    const std::string title = fmt::format("hazard {}", hazard);
    const std::string words = hazard_text(first, summary.tally.hazards[hazard]);
    reports.add_note(title, words,
                     {Result::Failed, title, "--strict is on: " + words, first.origin});
  }
}

void add_baseline_note(std::string_view label, std::string_view meaning,
                       const std::vector<Origin>& origins, bool in_full, Reports& reports) {
  std::vector<std::string> places;
  for (const Origin& origin : origins) {
    const std::string& place = places.emplace_back(place_of(origin));
    reports.add({.markdown =
                     [&] {
                       return fmt::format("\n**{:c}{}:** {}\n", std::toupper(label[0]),
                                          label.substr(1), markdown_code(place));
                     },
                 .ci =
                     [&] {
                       return CiItem{Result::Skipped, place,
                                     fmt::format("this known finding {}", meaning), origin};
                     }});
  }
  reports.add({.text = [&] { return list_text(label, places, in_full); }});
}

void add_notes(const RunSummary& summary, bool in_full, Reports& reports) {
  add_baseline_note("no longer fails", "no longer fails", summary.baseline.fixed, in_full, reports);
  add_baseline_note("known, and not checked, as it is declined or does not reproduce alone",
                    "is declined or does not reproduce alone, so it was not checked",
                    summary.baseline.unchecked, in_full, reports);
  for (const auto& [title, text] : warnings_of(summary)) {
    reports.add_note("warning", text, {Result::Warning, title, text});
  }
  if (!summary.trouble.bad_exit.empty()) {
    const std::string words = "the target " + summary.trouble.bad_exit;
    reports.add_note("bad exit", words, {Result::Failed, "bad exit", words});
  }
  if (const std::uint64_t ungraded = summary.tally.cases - summary.tally.checked()) {
    const std::string words = "declined or skipped: " + counted(ungraded, "case");
    reports.add({.ci = [&] { return CiItem{Result::Skipped, "cases not graded", words}; }});
  }
  if (!summary.error.empty()) {
    reports.add_note("error", summary.error, {Result::Unreadable, "cases", summary.error}, true);
  } else if (!summary.has_failed) {
    reports.add({.ci = [] { return CiItem{Result::Passed, "cases"}; }});
  }
}

std::string closing_text(const RunSummary& summary) {
  const double rate = static_cast<double>(summary.tally.cases) / std::max(summary.seconds, 1e-6);
  return fmt::format("{} ({:.1f} s, {} a second)\n",
                     paint(summary.has_failed || !summary.error.empty() ? Tone::Bad : Tone::Good,
                           printable(closing_line(summary))),
                     summary.seconds, with_commas(static_cast<std::uint64_t>(rate)));
}

}  // namespace

void report_run(const RunSummary& summary, const Options& options, Reports& reports) {
  // With no case or finding to count, the error on stderr says it all.
  const bool is_empty = summary.tally.cases == 0 && summary.count_new() == 0 && !was_interrupted();
  const bool has_counters = options.command != Command::Shrink;
  add_findings(summary, options, reports);
  reports.add({.text =
                   [&] {
                     return (has_counters ? counters_text(summary, options) : "") +
                            known_text(summary, options.verbose);
                   },
               .markdown = [&] { return counters_markdown(summary); },
               .is_on_stderr = is_empty});
  add_notes(summary, options.verbose, reports);
  reports.add({.text = [&] { return closing_text(summary); }, .is_on_stderr = is_empty});
  reports.add({.markdown = [&] { return operators_markdown(summary); },
               .json = [&] { return dump(summary_json(summary)) + '\n'; }});
  reports.finish(closing_line(summary) + "; " + compared_line(summary.tally), summary.seconds);
}

}  // namespace layoutcheck
