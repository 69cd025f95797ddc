#include "tool/report/finding_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/run/call_checker.h"
#include "layoutcheck/formats/case_writer.h"
#include "tool/report/call_text.h"
#include "tool/report/cpp_lines.h"
#include "tool/report/python_lines.h"
#include "tool/report/reproducer.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

std::string replay_command(const Finding& finding, const Options& options) {
  const Options defaults;
  const bool is_trip = options.command == Command::Roundtrip;
  const std::string_view verb = is_trip ? "roundtrip"
                                : finding.is_regression && finding.way.symptom == Symptom::Refuses
                                    ? "check"
                                    : "replay";
  std::string command =
      finding.file.empty()
          ? fmt::format("echo {} | layoutcheck {} -", shell_word(dump(to_saved_case(finding))),
                        verb)
          : fmt::format("layoutcheck {} {}", verb, shell_word(finding.file.string()));
  if (is_trip) command += " --device " + (options.gpu ? format_as(*options.gpu) : "sim");
  if (options.target != defaults.target) command += " --target " + shell_word(options.target);
  if (options.against != defaults.against) command += " --against " + shell_word(options.against);
  if (!options.call_device.is_cpu()) command += " --device " + format_as(options.call_device);
  if (options.timeout != defaults.timeout) {
    command +=
        fmt::format(" --timeout {}s", std::chrono::duration<double>(options.timeout).count());
  }
  if (options.max_bytes != defaults.max_bytes) {
    command += fmt::format(" --max-bytes {}", options.max_bytes);
  }
  return command;
}

std::optional<std::string> first_wrong_element(const Outcome& outcome, const Outcome& expected) {
  if (!outcome.elements || !expected.elements || !expected.sizes) return std::nullopt;
  const auto [found, wanted] = std::ranges::mismatch(*outcome.elements, *expected.elements);
  if (found == outcome.elements->end() || wanted == expected.elements->end()) return std::nullopt;
  Dims index = *expected.sizes;
  std::int64_t rest = found - outcome.elements->begin();
  for (std::int64_t& size_then_index : std::views::reverse(index)) {
    const std::int64_t size = std::max<std::int64_t>(size_then_index, 1);
    size_then_index = std::exchange(rest, rest / size) % size;
  }
  return fmt::format("element {} is {}, expected {}", index, *found, *wanted);
}

std::string sequence_text(const Finding& finding) {
  const auto& [after, runs] = finding.sequence;
  if (finding.chance) return fmt::format("it fails in {:.2g}% of its runs", 100 * *finding.chance);
  if (after.empty()) return fmt::format("it fails within {} in one process", counted(runs, "run"));
  const auto* const call = std::get_if<OperatorCall>(&after.front());
  return fmt::format("it fails after {}, starting with {}", counted(after.size(), "earlier case"),
                     call != nullptr ? call_text(*call) : dump(after.front()));
}

std::string field_text(const Outcome& outcome, std::string_view field) {
  std::string text;
  Outcome::for_each_member([&](std::string_view key, auto member) {
    if (key == field) text = dump(outcome.*member);
  });
  return text == "null" ? "not given" : text;
}

}  // namespace

Outcome without_elements(Outcome outcome) {
  outcome.elements.reset();
  outcome.call_results.clear();
  return outcome;
}

std::string first_difference(const CaseRun& case_run, const Failure& failure) {
  if (failure.symptom == Symptom::Refuses) {
    const std::string& why = case_run.actual.message;
    if (case_run.grade.call_status == CallStatus::NotReached && !why.empty()) return why;
    return "the target refuses it" + (why.empty() ? "" : ": " + why);
  }
  if (case_run.call() != nullptr && failure.symptom != Symptom::MissedExpect) {
    return failure.call == "worker" ? case_run.actual.message
                                    : call_symptom(*case_run.call(), case_run.actual, failure);
  }
  if (failure.symptom == Symptom::Overflow) return "a signed integer overflowed";
  if (failure.symptom == Symptom::UnlistedDifference) {
    return "the rules and PyTorch differ here in a way that no listed difference covers";
  }
  if (failure.call == "against") return "the --against target " + case_run.expected.message;
  if (failure.field.empty()) {
    return (failure.call.empty() ? "the target " : "") + case_run.actual.message;
  }
  if (failure.field == "digest" || failure.field == "elements") {
    if (auto element = first_wrong_element(case_run.actual, case_run.expected)) return *element;
  }
  return fmt::format(
      "{} {} {}, expected {}", failure.field, failure.field.ends_with("es") ? "are" : "is",
      field_text(case_run.actual, failure.field), field_text(case_run.expected, failure.field));
}

std::string finding_message(const Finding& finding) {
  const Failure& failure = finding.failure;
  // The outcome that failed was seen by a worker, and could not be had again.
  const std::string text = finding.case_run.grade.failure
                               ? first_difference(finding.case_run, failure)
                               : fmt::format("its symptom was {}", failure.symptom);
  if (finding.is_regression) return "it worked when the baseline was saved, and now " + text;
  return finding.caveat ? fmt::format("{}: {}", *finding.caveat, text) : text;
}

std::string finding_text(const Finding& finding, const Options& options) {
  std::string text = printable(finding_message(finding));
  const auto add = [&](std::string_view label, std::string_view value) {
    text += fmt::format(
        "\n  {:<9} {}", label,
        printable(value, label == "C++" || label == "PyTorch" ? "            " : "          | "));
  };
  for (const Origin& origin : finding.origins) {
    add("from", place_of(origin) + (origin.name.empty() ? "" : " (" + origin.name + ")"));
  }
  if (!finding.sequence.is_alone()) add("sequence", sequence_text(finding));
  if (const OperatorCall* const call = finding.case_run.call()) {
    add("call", call_text(*call));
    add("case", dump(*call));
    add("replay", replay_command(finding, options));
    if (const auto program = reproducer_of(finding)) {
      add(program->extension == ".py" ? "PyTorch" : "C++",
          finding.reproducer.empty() ? program->text : finding.reproducer.string());
    }
    return text;
  }
  add("case", dump(finding.case_run.test));
  Outcome outcome = finding.case_run.actual;
  if (finding.failure.field.empty()) outcome.message.clear();  // It is the first line already.
  if (finding.case_run.grade.failure) add("outcome", dump(without_elements(outcome)));
  if (finding.case_run.expected != Outcome{}) {
    add("expected", dump(without_elements(finding.case_run.expected)));
  }
  add("replay", replay_command(finding, options));
  const Case& test = finding.case_run.tensor_case();
  test.profile == Profile::PyTorch ? add("PyTorch", python_lines(test))
                                   : add("C++", cpp_lines(test));
  return text;
}

}  // namespace layoutcheck
