#include "tool/report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "layoutcheck/formats/case_writer.h"
#include "tool/report/call_text.h"
#include "tool/report/finding_text.h"
#include "tool/report/reproducer.h"
#include "tool/report/run_notes.h"
#include "tool/report/support_report.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

std::size_t count_new(const RunSummary& summary) {
  return std::ranges::count(summary.findings, false, &Finding::is_known);
}

std::string closing_line(const RunSummary& summary, bool strict) {
  const std::size_t findings = count_new(summary);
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
  if (!summary.target_version.empty()) line += ", with " + summary.target_version;
  if (findings == 0 && !summary.trouble.bad_exit.empty()) {
    line += ", but the target ended badly";
  } else if (findings == 0 && has_failed(summary, strict)) {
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
  return fmt::format("{} of {}, {:.2g}%", with_commas(finding.count), counted(all, "case"),
                     100 * static_cast<double>(finding.count) /
                         static_cast<double>(std::max<std::uint64_t>(all, 1)));
}

Json finding_json(const Finding& finding, const RunSummary& summary) {
  const CaseRun& case_run = finding.case_run;
  const auto origin_json = [](const Origin& origin) {
    return Json{{"file", origin.file}, {"line", origin.line}, {"name", origin.name}};
  };
  Json json{{"signature", finding.signature},
            {"count", finding.count},
            {"case", case_run.test},
            {"outcome", without_elements(case_run.actual)},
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
  if (case_run.call() != nullptr) json["operator"] = finding.way.call;
  if (const auto program = reproducer_of(finding)) json["reproducer"] = program->text;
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
  set_if_given(json, "bad_exit", summary.trouble.bad_exit);
  set_if_given(json, "error", summary.error);
  set_if_given(json, "operators", operators_json(summary));
  return json;
}

void print_row(Output& out, std::string_view name, std::uint64_t count, std::uint64_t cases) {
  out.print("  {:<18}{:>14}{:>7.1f}%\n", name, with_commas(count),
            cases == 0 ? 0.0 : 100.0 * static_cast<double>(count) / static_cast<double>(cases));
}

template <Named Enum>
void print_section(Output& out, std::string_view title, const Counts<Enum>& counts,
                   std::uint64_t cases) {
  if (counts == Counts<Enum>{}) return;
  out.print("{}\n", paint(Tone::Strong, title));
  for (const Enum value : kAll<Enum>) {
    if (counts[value] > 0) print_row(out, name_of(value), counts[value], cases);
  }
}

// More findings among operator calls than this get a line each.
constexpr std::ptrdiff_t kMostInDetail = 3;

bool is_new_call(const Finding& finding) {
  return !finding.is_known && finding.case_run.call() != nullptr && !finding.way.is_intermittent;
}

std::string symptom_line(const Finding& finding) {
  const std::string text = printable(finding_message(finding));
  return text.substr(0, text.find_first_of(";\n"));
}

std::vector<const Finding*> new_findings_by_signature(const RunSummary& summary) {
  std::vector<const Finding*> sorted;
  for (const Finding& finding : summary.findings) {
    if (!finding.is_known) sorted.push_back(&finding);
  }
  std::ranges::sort(sorted, {}, &Finding::signature);
  return sorted;
}

void print_calls_table(Output& out, const RunSummary& summary, const Options& options) {
  out.print("{}\n", paint(Tone::Bad, fmt::format("{:<44} {:<32} {}", "findings",
                                                 "tensors that are not row-major", "symptom")));
  for (const Finding* const finding : new_findings_by_signature(summary)) {
    const OperatorCall* const call = finding->case_run.call();
    if (is_new_call(*finding)) {
      out.print("  {:<42} {:<32} {}\n", printable(call->name), printable(layouts_text(*call)),
                symptom_line(*finding));
    }
  }
  out.print("{}\n\n", options.findings
                          ? fmt::format("Each is in {}, with a program that shows it.",
                                        printable(options.findings->string()))
                          : "For each one's call and a program that shows it, add --findings DIR, "
                            "or --operators NAME.");
}

void print_markdown(Output& out, const RunSummary& summary, const Options& options) {
  RunSummary without_target = summary;  // Its name is the target's own text.
  without_target.target_version.clear();
  out.print("## layoutcheck: {}\n", closing_line(without_target, options.strict));
  if (!summary.target_version.empty()) {
    out.print("\nThe target is {}.\n", markdown_code(summary.target_version));
  }
  out.print("\n{}\n", compared_line(summary.tally));
  if (!summary.error.empty()) out.print("\n**Error:** {}\n", markdown_code(summary.error));
  if (!summary.trouble.bad_exit.empty()) {
    out.print("\n**Bad exit:** {}\n", markdown_code("the target " + summary.trouble.bad_exit));
  }
  for (const CiItem& item : summary.unreadable) {
    out.print("\n**Unreadable:** {}\n", markdown_code(item.title + ": " + item.detail));
  }
  for (const Warning& warning : warnings_of(summary)) {
    out.print("\n**Warning:** {}\n", markdown_code(warning.text));
  }
  if (count_new(summary) > 0) {
    out.print("\n| finding | cases | symptom | smallest case |\n|---|--:|---|---|\n");
  }
  for (const Finding* const finding : new_findings_by_signature(summary)) {
    const OperatorCall* const call = finding->case_run.call();
    out.print(
        "| {} | {} | {} | {} |\n", markdown_code(finding->signature),
        finding->way.is_intermittent ? count_text(*finding, summary) : with_commas(finding->count),
        markdown_code(symptom_line(*finding)),
        markdown_code(call != nullptr ? call_text(*call) : dump(finding->case_run.test)));
  }
  out.print("\n| verdict | cases |\n|---|--:|\n");
  for (const Verdict verdict : kAll<Verdict>) {
    if (const std::uint64_t count = summary.tally.verdicts[verdict]) {
      out.print("| {} | {} |\n", verdict, with_commas(count));
    }
  }
  if (const std::size_t known = summary.findings.size() - count_new(summary)) {
    out.print("\n{} still failing.\n", counted(known, "known finding"));
  }
  for (const Origin& origin : summary.baseline.fixed) {
    out.print("\nNo longer fails: {}\n", markdown_code(place_of(origin)));
  }
  for (const Origin& origin : summary.baseline.unchecked) {
    out.print("\nKnown, and not checked: {}\n", markdown_code(place_of(origin)));
  }
  out.print("{}", operators_markdown(summary));
}

void print_text(Output& out, const RunSummary& summary, const Options& options) {
  const Tally& tally = summary.tally;
  const bool has_table = std::ranges::count_if(summary.findings, is_new_call) > kMostInDetail;
  if (has_table) print_calls_table(out, summary, options);
  for (const Finding& finding : summary.findings) {
    if (finding.is_known || (has_table && is_new_call(finding))) continue;
    out.print("{} {} ({}): {}\n\n", paint(Tone::Bad, "finding"), finding.signature,
              count_text(finding, summary), finding_text(finding, options));
  }
  if (options.strict) {
    for (const auto& [hazard, first] : summary.hazard_examples) {
      out.print("{} {}: {}\n\n", paint(Tone::Bad, "hazard"), hazard,
                printable(hazard_text(first, tally.hazards[hazard])));
    }
  }
  if (options.command != Command::Shrink) {
    print_section(out, "verdicts", tally.verdicts, tally.cases);
    print_section(out, "compared", tally.compared, tally.cases);
    print_section(out, "differences from PyTorch, on purpose", tally.differences, tally.cases);
    print_section(out, options.strict ? "hazards, which fail a --strict run" : "hazards",
                  tally.hazards, tally.cases);
    out.print("{:<20}{:>14}\n", "signed overflows", with_commas(tally.overflows));
    if (summary.leaks) out.print("{:<20}{:>14}\n", "leaks", *summary.leaks);
    out.print("{}", operators_text(summary, options.support));
  }
  const auto is_known_call = [](const Finding& finding) {
    return finding.is_known && finding.case_run.call() != nullptr;
  };
  const auto known_calls = std::ranges::count_if(summary.findings, is_known_call);
  if (known_calls > kMostInDetail) {
    out.print("known: {} among operator calls\n", counted(known_calls, "finding"));
  }
  for (const Finding& finding : summary.findings) {
    if (finding.is_known && (known_calls <= kMostInDetail || !is_known_call(finding))) {
      out.print("known: {} ({})\n", finding.signature, counted(finding.count, "case"));
    }
  }
  for (const Origin& origin : summary.baseline.fixed) {
    out.print("no longer fails: {}\n", printable(place_of(origin)));
  }
  for (const Origin& origin : summary.baseline.unchecked) {
    out.print("known, and not checked, as it is declined or does not reproduce alone: {}\n",
              printable(place_of(origin)));
  }
  for (const Warning& warning : warnings_of(summary)) {
    out.print("warning: {}\n", printable(warning.text));
  }
  if (!summary.trouble.bad_exit.empty()) {
    out.print("{}: the target {}\n", paint(Tone::Bad, "bad exit"),
              printable(summary.trouble.bad_exit));
  }
  if (!summary.error.empty() && !out.is_stdout()) {
    out.print("error: {}\n", printable(summary.error));
  }
  const auto rate = static_cast<std::uint64_t>(static_cast<double>(tally.cases) /
                                               std::max(summary.seconds, 1e-6));
  out.print(
      "{} ({:.1f} s, {} a second)\n",
      paint(has_failed(summary, options.strict) || !summary.error.empty() ? Tone::Bad : Tone::Good,
            printable(closing_line(summary, options.strict))),
      summary.seconds, with_commas(rate));
}

void print_ci(const RunSummary& summary, const Options& options, CiReport& report) {
  using Result = CiItem::Result;
  for (const CiItem& item : summary.unreadable) report.add(item);
  for (const Finding& finding : summary.findings) {
    const Origin origin =
        finding.origins.empty() ? Origin{finding.file.string()} : finding.origins.front();
    report.add({finding.is_known ? Result::Skipped : Result::Failed,
                finding.signature + (origin.name.empty() ? "" : ": " + origin.name),
                finding.is_known ? "a known finding"
                                 : finding_text(finding, options) +
                                       (finding.way.is_intermittent
                                            ? "\n  rate      " + count_text(finding, summary)
                                            : ""),
                origin});
  }
  if (!summary.trouble.bad_exit.empty()) {
    report.add({Result::Failed, "bad exit", "the target " + summary.trouble.bad_exit});
  }
  for (const Origin& origin : summary.baseline.fixed) {
    report.add({Result::Skipped, place_of(origin), "this known finding no longer fails", origin});
  }
  if (options.strict) {
    for (const auto& [hazard, first] : summary.hazard_examples) {
      report.add({Result::Failed, fmt::format("hazard {}", hazard),
                  "--strict is on: " + hazard_text(first, summary.tally.hazards[hazard]),
                  first.origin});
    }
  }
  for (const Origin& origin : summary.baseline.unchecked) {
    report.add({Result::Skipped, place_of(origin),
                "this known finding is declined or does not reproduce alone, so it was not checked",
                origin});
  }
  for (const auto& [title, text] : warnings_of(summary)) report.add({Result::Warning, title, text});
  if (const std::uint64_t ungraded = summary.tally.cases - summary.tally.checked()) {
    report.add(
        {Result::Skipped, "cases not graded", "declined or skipped: " + counted(ungraded, "case")});
  }
  if (!summary.error.empty()) {
    report.add({Result::Unreadable, "cases", summary.error});
  } else if (!has_failed(summary, options.strict)) {
    report.add({Result::Passed, "cases"});
  }
  report.finish(closing_line(summary, options.strict) + "; " + compared_line(summary.tally),
                summary.seconds);
}

}  // namespace

bool has_failed(const RunSummary& summary, bool strict) {
  return count_new(summary) > 0 || !summary.trouble.bad_exit.empty() ||
         (strict && summary.tally.grades[GradeKind::Hazard] > 0);
}

void print_summary(const RunSummary& summary, const Options& options, Output& out) {
  if (const auto report = CiReport::for_output(out, options.command)) {
    print_ci(summary, options, *report);
  } else if (out.format() == Format::Json) {
    out.print("{}\n", dump(summary_json(summary)));
  } else if (out.format() == Format::Markdown) {
    print_markdown(out, summary, options);
  } else {
    print_text(out, summary, options);
  }
}

}  // namespace layoutcheck
