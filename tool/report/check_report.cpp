#include "tool/report/check_report.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "fuzz/grade/mismatch.h"
#include "layoutcheck/formats/case_writer.h"
#include "tool/report/call_text.h"
#include "tool/report/finding_text.h"
#include "tool/report/support_report.h"

namespace layoutcheck {
namespace {

std::string title_of(const Origin& origin) {
  if (origin.name.empty()) return place_of(origin);
  return fmt::format("{} ({})", place_of(origin), origin.name);
}

std::string verdict_of(const CheckResult& result) {
  const Outcome& outcome = result.case_run.actual;
  const Grade& grade = result.case_run.grade;
  const bool misses_expect = grade.failure && grade.failure->symptom == Symptom::MissedExpect;
  if (grade.call_status && !misses_expect) {
    return grade.checked ? std::string(name_of(*grade.call_status)) : "unchecked";
  }
  std::string text(name_of(outcome.verdict.value_or(Verdict::Skipped)));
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
  json["case"] = result.case_run.test;
  json["outcome"] = without_elements(result.case_run.actual);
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
  return dump(std::move(json));
}

}  // namespace

bool CheckReport::deserves_detail(const CheckResult& result) const {
  return result.fails || options_.map || (result.fit && !result.fit->doubts.empty());
}

bool CheckReport::may_show_detail(const CheckResult& result) const {
  return out_.format() == Format::Json || out_.format() == Format::Markdown || tally_.cases == 0 ||
         deserves_detail(result);
}

void CheckReport::print_text(const CheckResult& result, bool in_detail) const {
  if (const OperatorCall* const call = result.case_run.call()) {
    const Tone tone = result.fails                    ? Tone::Bad
                      : result.case_run.grade.checked ? Tone::Good
                                                      : Tone::Warning;
    out_.print("{}: {}{}: {}\n{}", printable(title_of(result.origin)), printable(call_text(*call)),
               runtime_.empty() ? "" : " in " + printable(runtime_),
               paint(tone, verdict_of(result)), layout_detail(result, false, true));
    return;
  }
  const Case& test = result.case_run.tensor_case();
  const bool has_warning = result.case_run.grade.hazard || !result.explanation.warnings.empty() ||
                           (result.fit && !result.fit->doubts.empty());
  const Tone tone = result.fails ? Tone::Bad : has_warning ? Tone::Warning : Tone::Good;
  fmt::memory_buffer heading;
  fmt::format_to(fmt::appender(heading), FMT_COMPILE("{}: {}{}[{}] in {}: {}\n"),
                 printable(title_of(result.origin)), test.dtype ? name_of(*test.dtype) : "",
                 test.dtype ? " " : "", fmt::join(test.sizes, ", "), name_of(test.profile),
                 paint(tone, verdict_of(result)));
  out_.write({heading.data(), heading.size()});
  if (in_detail || deserves_detail(result)) {
    out_.write(layout_detail(result, options_.map, true) + '\n');
  } else {
    if (!result.read.empty()) out_.print("  read: {}\n", printable(result.read));
    for (const std::string& warning : result.explanation.warnings) {
      out_.print("  warning: {}\n", warning);
    }
  }
}

void CheckReport::print_row(const Origin& origin, const std::string& result,
                            const std::vector<std::string>& hints) {
  if (!std::exchange(has_table_, true)) out_.print("| case | result | why |\n|---|---|---|\n");
  out_.print("| {} | {} | {} |\n", markdown_code(title_of(origin)), markdown_code(result),
             fmt::join(hints | std::views::transform(markdown_code), "<br>"));
}

void CheckReport::add(const CheckResult& result) {
  tally_.add(result.case_run);
  if (result.fails) ++failures_;
  if (!result.remedy.empty()) count_unchecked(result.remedy);
  if (ci_) {
    const FieldSet left_out = result.case_run.grade.expect_left_out;
    const auto passed = result.remedy.empty() ? CiItem::Result::Passed : CiItem::Result::Skipped;
    const std::string detail =
        verdict_of(result) +
        (left_out.empty() ? ""
                          : fmt::format("; not compared: {}", fmt::join(left_out.list(), ", "))) +
        (result.fails ? "\n" + layout_detail(result, options_.map, false) : "");
    ci_->add({result.fails ? CiItem::Result::Failed : passed,
              result.origin.name.empty() ? place_of(result.origin) : result.origin.name, detail,
              result.origin,
              fmt::format("{}{}", result.origin.name.empty() ? "" : place_of(result.origin) + ", ",
                          std::visit([](const auto& test) { return test.profile; },
                                     result.case_run.test))});
  } else if (out_.format() == Format::Json) {
    out_.print("{}\n", json_of(result, tally_.cases, runtime_));
  } else if (out_.format() == Format::Markdown) {
    print_row(result.origin, verdict_of(result), hints_of(result));
  } else if (tally_.cases == 1) {
    first_ = result;
  } else {
    if (const auto first = std::exchange(first_, std::nullopt)) print_text(*first, false);
    print_text(result, false);
  }
}

void CheckReport::add(const MessageResult& result) {
  ++messages_;
  const std::string& read = result.pasted.read;
  if (ci_) {
    ci_->add({CiItem::Result::Failed, place_of(result.origin), read + "\n" + result.detail(),
              result.origin});
  } else if (out_.format() == Format::Json) {
    out_.print("{}\n", dump(result));
  } else if (out_.format() == Format::Markdown) {
    print_row(result.origin, read, result.hints());
  } else {
    if (const auto first = std::exchange(first_, std::nullopt)) print_text(*first, true);
    out_.print("{}: {}\n{}\n", printable(place_of(result.origin)),
               paint(Tone::Bad, printable(read)), result.detail());
  }
}

void CheckReport::add_tensor(const CheckResult& result) {
  const bool is_for_people = out_.format() == Format::Text || out_.format() == Format::Markdown;
  if (!is_for_people || options_.lists_tensors || result.fails) add(result);
}

void CheckReport::add_lines(const std::vector<ModelLine>& lines, const std::string& text,
                            std::string summary) {
  if (const auto first = std::exchange(first_, std::nullopt)) {
    print_text(*first, options_.model.has_value());
  }
  const std::uint64_t failed_before = failed_lines_;
  bool has_unchecked = false;
  for (const ModelLine& line : lines) {
    const bool is_unchecked = line.found.result == ModelResult::Unchecked;
    const bool fails = line.found.fails() || (is_unchecked && options_.strict);
    has_unchecked |= is_unchecked;
    if (is_unchecked) count_unchecked(line.found.remedy);
    if (fails) ++failed_lines_;
    if (ci_) {
      using enum CiItem::Result;
      ci_->add({fails          ? Failed
                : is_unchecked ? Skipped
                               : Passed,
                line.origin.name, detail_of(line.found), line.origin, line.origin.file});
    } else if (out_.format() == Format::Json) {
      out_.print("{}\n", json_of(line, runtime_));
    } else if (out_.format() == Format::Markdown && line.found.result != ModelResult::Right) {
      const std::string detail = detail_of(line.found);
      print_row(line.origin, detail.substr(0, detail.find('\n')), line.hints());
    }
  }
  ++files_checked_;
  if (out_.format() == Format::Text) {
    const Tone tone = failed_lines_ > failed_before ? Tone::Bad
                      : has_unchecked               ? Tone::Warning
                                                    : Tone::Good;
    out_.print("{}{}\n", text, paint(tone, printable(summary)));
  }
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
  if (ci_) ci_->add({CiItem::Result::Unreadable, place_of(origin), cause, origin});
  if (out_.format() == Format::Markdown) print_row(origin, "unreadable", {cause});
}

void CheckReport::add_note(CiItem::Result result, const std::string& title,
                           const std::string& text) {
  if (ci_) ci_->add({result, title, text});
  if (out_.format() == Format::Markdown) print_row({"the run"}, title, {text});
  if (out_.format() == Format::Json && !out_.is_stdout()) {
    out_.print("{}\n", dump({{"name", title}, {"error", text}}));
  }
  if (out_.format() == Format::Text && !out_.is_stdout()) {
    out_.print("{}: {}\n", title, printable(text));
  }
}

void CheckReport::count_unchecked(const std::string& remedy) {
  constexpr std::size_t kMostRemedies = 4;
  ++unchecked_;
  if (remedies_.size() < kMostRemedies && !std::ranges::contains(remedies_, remedy)) {
    remedies_.push_back(remedy);
  }
}

std::string CheckReport::undecided_line() const {
  return fmt::format(
      "no pass, with {} unchecked. To decide: {}. To accept that, pass --allow-unchecked",
      counted(unchecked_, "part"), fmt::join(remedies_, "; "));
}

void CheckReport::finish(bool is_undecided) {
  std::string summary = fmt::format(
      "{}: {} accepted, {} rejected, {} with a hazard; {} failed", counted(tally_.cases, "layout"),
      with_commas(tally_.verdicts[Verdict::Accept]), with_commas(tally_.verdicts[Verdict::Reject]),
      with_commas(tally_.grades[GradeKind::Hazard]), with_commas(failures_));
  if (const auto unchecked = tally_.grades[GradeKind::Unchecked]; unchecked > 0) {
    summary += fmt::format(", {} unchecked", with_commas(unchecked));
  }
  if (messages_ > 0) {
    summary = (tally_.cases > 0 ? summary + "; " : "") + counted(messages_, "error message");
  }
  if (!runtime_.empty() && file_summaries_.empty()) summary += ", with " + runtime_;
  if (ci_) {
    file_summaries_.push_back(summary);
    if (is_undecided) {
      ci_->add({CiItem::Result::Unreadable, "unchecked", undecided_line()});
      file_summaries_.push_back(undecided_line());
    }
    ci_->finish(fmt::format("{}", fmt::join(file_summaries_, "\n")), clock_.seconds());
  } else if (out_.format() == Format::Markdown) {
    for (const std::string& line : file_summaries_) out_.print("\n{}\n", markdown_code(line));
    if (tally_.cases > 0 || file_summaries_.empty())
      out_.print("\n{}\n", runtime_.empty() ? summary : markdown_code(summary));
    if (is_undecided) out_.print("\n{}\n", markdown_code(undecided_line()));
  } else if (first_) {
    print_text(*first_, true);
    if (options_.model && !runtime_.empty()) out_.print("checked with {}\n", printable(runtime_));
  } else if (out_.format() == Format::Text && tally_.cases > 1) {
    out_.print("{}\n", paint(failures() > 0 ? Tone::Bad : Tone::Good, printable(summary)));
  }
  if (is_undecided && out_.format() == Format::Text) {
    out_.print("{}\n", paint(Tone::Warning, printable(undecided_line())));
  }
}

}  // namespace layoutcheck
