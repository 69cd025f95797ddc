#include "tool/report/finding_text.h"

#include <fmt/format.h>

#include "layoutcheck/formats/case_writer.h"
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
  if (finding.case_run.backend && options.python != defaults.python) {
    command += " --python " + shell_word(options.python);
  }
  for (const std::string& module : options.modules) command += " --import " + shell_word(module);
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

std::string sequence_text(const Finding& finding) {
  const auto& [after, runs] = finding.sequence;
  if (finding.chance) return fmt::format("it fails in {:.2g}% of its runs", 100 * *finding.chance);
  if (after.empty()) return fmt::format("it fails within {} in one process", counted(runs, "run"));
  return fmt::format("it fails after {}, starting with {}", counted(after.size(), "earlier case"),
                     kind_of(after.front()).text(after.front()));
}

}  // namespace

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
  const auto add = [&](std::string_view label, std::string_view value,
                       std::string_view indent = "          | ") {
    text += fmt::format("\n  {:<9} {}", label, printable(value, indent));
  };
  for (const Origin& origin : finding.origins) {
    add("from", place_of(origin) + (origin.name.empty() ? "" : " (" + origin.name + ")"));
  }
  if (!finding.sequence.is_alone()) add("sequence", sequence_text(finding));
  for (const auto& [label, value] : kind_of(finding.case_run.test).rows(finding.case_run)) {
    add(label, value);
  }
  add("replay", replay_command(finding, options));
  if (const auto program = reproducer_of(finding)) {
    add(program->label, finding.reproducer.empty() ? program->text : finding.reproducer.string(),
        "            ");
  }
  return text;
}

}  // namespace layoutcheck
