#include "tool/report/check_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "fuzz/grade/mismatch.h"
#include "layoutcheck/formats/case_writer.h"
#include "tool/report/finding_text.h"
#include "tool/report/mermaid.h"

namespace layoutcheck {
namespace {

// A long run that is clean stays short.
constexpr std::uint64_t kMostPlainLines = 10;
constexpr std::size_t kMostGraphs = 5;

std::string verdict_of(const CheckResult& result) {
  const Outcome& outcome = result.case_run.actual;
  const Grade& grade = result.case_run.grade;
  const bool misses_expect = grade.failure && grade.failure->symptom == Symptom::MissedExpect;
  if (grade.call_status && !misses_expect) {
    return grade.checked || grade.stage ? std::string(name_of(*grade.call_status)) : "unchecked";
  }
  std::string text(name_of(result.case_run.verdict().value_or(Verdict::Skipped)));
  if (grade.excuse) return text;
  if (outcome.verdict == Verdict::Accept || outcome.verdict == Verdict::Reject) text += "ed";
  if (outcome.step.value_or(0) > 0) text += fmt::format(" at step {}", outcome.step.value_or(0));
  if (outcome.reason) text.append(": ").append(name_of(*outcome.reason));
  if (outcome.verdict == Verdict::Reject && !result.fails) text += ", as expected";
  if (result.fit) {
    text += !result.fit->problems.empty() ? ", but the model will not work with it"
            : result.fit->doubts.empty() ? ", and the model reads it correctly"
                                         : ", and no fault was found, but not all could be checked";
  }
  if (!grade.checked && is_answer(outcome)) text += " [unchecked]";
  if (grade.failure || grade.hazard || grade.difference >= Difference::LossyValues) {
    text += fmt::format(" [{}: {}]", grade.kind(), grade.class_name());
  }
  return text;
}

std::vector<std::string> hints_of(const CheckResult& result) {
  const Explanation& explanation = result.explanation;
  std::vector<std::string> hints = result.faults;
  if (!explanation.cause.empty()) hints.push_back(explanation.cause);
  if (result.fit) {
    hints.insert(hints.end(), result.fit->problems.begin(), result.fit->problems.end());
    hints.insert(hints.end(), result.fit->doubts.begin(), result.fit->doubts.end());
  }
  hints.insert(hints.end(), explanation.warnings.begin(), explanation.warnings.end());
  for (const Fix& fix : explanation.fixes) {
    hints.push_back(fmt::format("{} ({})", fix.advice, fix.copies ? "copies" : "no copy"));
  }
  return hints;
}

CiItem::Result ci_result(bool fails, bool is_unchecked) {
  using enum CiItem::Result;
  return fails ? Failed : is_unchecked ? Skipped : Passed;
}

Outcome layout_only(const Outcome& outcome) {
  return {.verdict = outcome.verdict,
          .step = outcome.step,
          .sizes = outcome.sizes,
          .strides = outcome.strides,
          .numel = outcome.numel,
          .storage_offset = outcome.storage_offset};
}

Json fix_json(const Fix& fix) {
  Json json = object_with_room(4);
  json["advice"] = fix.advice;
  json["copies"] = fix.copies;
  json["case"] = fix.fixed;
  set_if_given(json, "code", fix.code);
  return json;
}

std::string json_of(const CheckResult& result, std::uint64_t number, const std::string& runtime) {
  const Explanation& explanation = result.explanation;
  const Grade& grade = result.case_run.grade;
  Json json = object_with_room(16);
  json["name"] = result.origin.name.empty() ? fmt::format("case {}", number) : result.origin.name;
  json["file"] = result.origin.file;
  if (result.origin.line > 0) json["line"] = result.origin.line;
  json["case"] = result.case_run.test;
  json["outcome"] = kind_of(result.case_run.test).shown_outcome(result.case_run);
  json["pytorch"] = layout_only(result.pytorch);
  json["grade"] = grade.kind();
  json["class"] = grade.class_name().empty() ? Json() : Json(grade.class_name());
  json["hints"] = hints_of(result);
  json["traits"] = explanation.anatomy ? explanation.anatomy->traits : std::vector<Trait>{};
  json["fixes"] = json_list(explanation.fixes, fix_json);
  set_if_given(json, "read", result.read);
  set_if_given(json, "not_compared", grade.expect_left_out.list());
  set_if_given(json, "runtime", runtime);
  if (grade.call_status) json["result"] = verdict_of(result);
  if (result.executorch) json["executorch"] = result.executorch->outcome;
  if (result.fit) {
    Json& model = json["model"] = {{"fits", result.fit->problems.empty()}};
    set_if_given(model, "unchecked", result.fit->doubts);
    if (const auto& misplaced = result.fit->misplaced) {
      model.update({{"misplaced", misplaced->count}, {"first_misplaced", misplaced->first}});
    }
  }
  return dump(std::move(json)) + '\n';
}

}  // namespace

bool CheckReport::deserves_detail(const CheckResult& result) const {
  return result.fails || options_.map || (result.fit && !result.fit->doubts.empty());
}

bool CheckReport::may_show_detail(const CheckResult& result) const {
  return reports_.has(Format::Json) || reports_.has(Format::Markdown) || shown_.cases == 0 ||
         deserves_detail(result);
}

std::string CheckReport::text_of(const CheckResult& result, bool in_detail) {
  const CaseRun& case_run = result.case_run;
  const bool has_warning =
      case_run.grade.hazard || !result.explanation.warnings.empty() || !result.remedy.empty();
  const Tone tone = result.fails ? Tone::Bad : has_warning ? Tone::Warning : Tone::Good;
  const bool is_plain = tone == Tone::Good && !in_detail && !deserves_detail(result) &&
                        !options_.verbose && !options_.lists_tensors;
  if (is_plain) {
    plain_lines_ += result.read.empty() ? 1 : 2;
    if (plain_lines_ > kMostPlainLines) return "";
  }
  std::string text = printable(origin_text(result.origin));
  text.append(": ").append(printable(kind_of(case_run.test).heading(case_run.test, runtime_)));
  text.append(": ").append(paint(tone, verdict_of(result))).append("\n");
  if (!result.is_explained) return text + layout_detail(result, false, true);
  if (in_detail || deserves_detail(result)) {
    return text.append(layout_detail(result, options_.map, true)).append("\n");
  }
  if (!result.read.empty()) text += fmt::format("  read: {}\n", printable(result.read));
  for (const std::string& warning : result.explanation.warnings) {
    text += fmt::format("  warning: {}\n", warning);
  }
  return text;
}

std::string CheckReport::release_first(bool in_detail) {
  if (!first_) return "";
  return text_of(std::exchange(first_, std::nullopt).value(), in_detail);
}

std::string CheckReport::row(const Origin& origin, const std::string& result,
                             const std::vector<std::string>& hints) {
  return fmt::format(
      "{}| {} | {} | {} |\n",
      std::exchange(has_table_, true) ? "" : "| case | result | why |\n|---|---|---|\n",
      markdown_code(origin_text(origin)), markdown_code(result),
      fmt::join(hints | std::views::transform(markdown_code), "<br>"));
}

// For the formats that programs read.
Item CheckReport::item_of(const CheckResult& result) {
  tally_.add(result);
  const auto ci = [&]() -> CiItem {
    const Origin& origin = result.origin;
    const FieldSet left_out = result.case_run.grade.expect_left_out;
    const std::string detail =
        verdict_of(result) +
        (left_out.empty() ? ""
                          : fmt::format("; not compared: {}", fmt::join(left_out.list(), ", "))) +
        (result.fails ? "\n" + layout_detail(result, options_.map, false) : "");
    return {ci_result(result.fails, !result.remedy.empty()),
            origin.name.empty() ? place_of(origin) : origin.name, detail, origin,
            fmt::format("{}{}", origin.name.empty() ? "" : place_of(origin) + ", ",
                        profile_of(result.case_run.test))};
  };
  return {.json = [&] { return json_of(result, tally_.cases.cases, runtime_); }, .ci = ci};
}

void CheckReport::draw(const Origin& origin, const std::function<Sketch()>& sketch) {
  if (!reports_.has(Format::Markdown) || graphs_.size() == kMostGraphs) return;
  if (std::string graph = mermaid_of(origin_text(origin), sketch()); !graph.empty()) {
    graphs_.push_back(std::move(graph));
  }
}

void CheckReport::add(const CheckResult& result) {
  if (result.case_run.grade.failure) {
    draw(result.origin, [&] { return kind_of(result.case_run.test).sketch(result.case_run); });
  }
  shown_.add(result.case_run);
  Item item = item_of(result);
  item.markdown = [&] { return row(result.origin, verdict_of(result), hints_of(result)); };
  item.text = [&]() -> std::string {
    if (shown_.cases != 1) {
      return first_ ? release_first(false) + text_of(result, false) : text_of(result, false);
    }
    first_ = result;
    return "";
  };
  reports_.add(item);
}

void CheckReport::add(const MessageResult& result) {
  ++tally_.messages;
  const std::string& read = result.pasted.read;
  const std::string place = place_of(result.origin);
  reports_.add({.text =
                    [&] {
                      return fmt::format("{}{}: {}\n{}\n", release_first(true), printable(place),
                                         paint(Tone::Bad, printable(read)), result.detail());
                    },
                .markdown = [&] { return row(result.origin, read, result.hints()); },
                .json = [&] { return dump(result) + '\n'; },
                .ci =
                    [&] {
                      return CiItem{CiItem::Result::Failed, place, read + "\n" + result.detail(),
                                    result.origin};
                    }});
}

void CheckReport::add_tensor(const CheckResult& result) {
  options_.lists_tensors || result.fails ? add(result) : reports_.add(item_of(result));
}

void CheckReport::add_lines(const std::vector<ModelLine>& lines, const std::string& text,
                            std::string summary) {
  Tone tone = Tone::Good;
  for (const ModelLine& line : lines) {
    const bool fails = tally_.add(line.found);
    const bool is_right = line.found.result == ModelResult::Right;
    if (!is_right && tone != Tone::Bad) tone = fails ? Tone::Bad : Tone::Warning;
    draw(line.origin, [&] { return line.sketch(); });
    const std::string detail = detail_of(line.found);
    const SourceLine& source = line.found.source;
    // An annotation then appears beside the line to change.
    const Origin place =
        source.line > 0 ? Origin{source.file, source.line, line.origin.name} : line.origin;
    reports_.add({.markdown =
                      [&] {
                        std::vector<std::string> hints = line.hints();
                        if (source.line > 0) {
                          hints.insert(hints.begin(), place_of(place) + ": " + source.code);
                        }
                        return is_right
                                   ? ""
                                   : row(line.origin, detail.substr(0, detail.find('\n')), hints);
                      },
                  .json = [&] { return json_of(line, runtime_) + '\n'; },
                  .ci =
                      [&] {
                        return CiItem{ci_result(fails, !is_right), line.origin.name, detail, place,
                                      line.origin.file};
                      }});
  }
  ++tally_.files;
  reports_.add({.text = [&] {
    return release_first(options_.model.has_value()) + text + paint(tone, printable(summary)) +
           '\n';
  }});
  file_summaries_.push_back(std::move(summary));
}

void CheckReport::add_program(const std::filesystem::path& file,
                              const std::vector<MethodResult>& methods) {
  std::vector<ModelLine> lines;
  for (const MethodResult& method : methods) {
    std::ranges::move(lines_of(file, method), std::back_inserter(lines));
  }
  add_lines(
      lines, model_text(file, methods),
      fmt::format("{}, with {}: {}; {} of {} ran whole", file.string(),
                  runtime_.empty() ? "no ExecuTorch" : runtime_,
                  lines.empty() ? "every kernel's tensors are row-major" : count_results(lines),
                  std::ranges::count_if(methods, &MethodResult::ran_to_its_end),
                  counted(methods.size(), "method")));
}

void CheckReport::add_data(const std::filesystem::path& file, const DataFile& data) {
  const std::vector<ModelLine> lines = lines_of(file, data);
  if (lines.empty()) return;
  add_lines(
      lines, data_text(lines),
      fmt::format("{}, each layout against its bytes: {}", file.string(), count_results(lines)));
}

void CheckReport::add_unreadable(const Origin& origin, const std::string& cause) {
  reports_.add(
      {.markdown = [&] { return row(origin, "unreadable", {cause}); },
       .json = [&] { return dump({{"name", place_of(origin)}, {"error", cause}}) + '\n'; },
       .ci = [&] { return CiItem{CiItem::Result::Unreadable, place_of(origin), cause, origin}; },
       .is_on_stderr = true});
}

void CheckReport::add_note(CiItem::Result result, const std::string& title,
                           const std::string& text) {
  reports_.add({.text = [&] { return fmt::format("{}: {}\n", title, printable(text)); },
                .markdown = [&] { return row({"the run"}, title, {text}); },
                .json = [&] { return dump({{"name", title}, {"error", text}}) + '\n'; },
                .ci = [&] { return CiItem{result, title, text}; },
                .is_on_stderr = true});
}

std::string CheckReport::undecided_line() const {
  return fmt::format(
      "no pass, with {} unchecked. To decide: {}. To accept that, pass --allow-unchecked",
      counted(tally_.unchecked, "part"), fmt::join(tally_.remedies, "; "));
}

std::string CheckReport::count_line(const Tally& cases) const {
  const std::uint64_t failed = tally_.failed_cases;
  // With --strict, an unchecked case has failed.
  const std::uint64_t unchecked = options_.strict ? 0 : cases.grades[GradeKind::Unchecked];
  std::string line = fmt::format(
      "{}: {} passed, {} failed", counted(cases.cases, "case"),
      with_commas(cases.cases - std::min(failed + unchecked, cases.cases)), with_commas(failed));
  if (unchecked > 0) line += fmt::format(", {} unchecked", with_commas(unchecked));
  if (const std::uint64_t hazards = cases.grades[GradeKind::Hazard]) {
    line += fmt::format("; {} with a hazard", with_commas(hazards));
  }
  if (tally_.messages > 0) {
    line = (cases.cases > 0 ? line + "; " : "") + counted(tally_.messages, "error message");
  }
  return runtime_.empty() || !file_summaries_.empty() ? line : line + ", with " + runtime_;
}

void CheckReport::finish(bool is_undecided) {
  const std::string counts = count_line(shown_);
  const auto text = [&]() -> std::string {
    if (first_) {
      const bool names_runtime = options_.model && !runtime_.empty();
      return release_first(true) +
             (names_runtime ? "checked with " + printable(runtime_) + '\n' : "");
    }
    if (shown_.cases < 2) return "";
    return paint(tally_.has_failed() ? Tone::Bad : Tone::Good, printable(counts)) +
           (plain_lines_ > kMostPlainLines ? ". --verbose lists every case\n" : "\n");
  };
  const auto markdown = [&] {
    std::string lines = fmt::to_string(fmt::join(graphs_, ""));
    for (const std::string& line : file_summaries_) lines += '\n' + markdown_code(line) + '\n';
    if (shown_.cases == 0 && !file_summaries_.empty()) return lines;
    return fmt::format("{}\n{}\n", lines, runtime_.empty() ? counts : markdown_code(counts));
  };
  reports_.add({text, markdown});
  file_summaries_.push_back(count_line(tally_.cases));
  if (is_undecided) {
    const std::string& line = file_summaries_.emplace_back(undecided_line());
    reports_.add({.text = [&] { return paint(Tone::Warning, printable(line)) + '\n'; },
                  .markdown = [&] { return '\n' + markdown_code(line) + '\n'; },
                  .ci = [&] { return CiItem{CiItem::Result::Unreadable, "unchecked", line}; }});
  }
  reports_.finish(fmt::format("{}", fmt::join(file_summaries_, "\n")), clock_.seconds());
}

}  // namespace layoutcheck
