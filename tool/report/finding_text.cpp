#include "tool/report/finding_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "layoutcheck/formats/case_writer.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

constexpr std::ptrdiff_t kMostLines = 6;
constexpr std::size_t kMostOrigins = 3;

// A target's stderr can be long, and its last lines say the most.
std::string shortened(const std::string& message) {
  if (std::ranges::count(message, '\n') < kMostLines) return message;
  std::size_t tail = message.find_last_not_of('\n');
  for (int line = 0; line < kMostLines - 2 && tail > 0; ++line) {
    tail = message.rfind('\n', tail - 1);
  }
  const std::size_t head = message.find('\n');
  if (tail <= head || tail == std::string::npos) return message;
  return message.substr(0, head) + "\n(--verbose has the lines before these)" +
         message.substr(tail);
}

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
  if (finding.chance) return fmt::format("it fails in {:.3g}% of its runs", 100 * *finding.chance);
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

std::string origin_text(const Origin& origin) {
  return place_of(origin) + (origin.name.empty() ? "" : " (" + origin.name + ")");
}

std::string finding_text(const Finding& finding, const Options& options, bool in_full) {
  const std::string message = finding_message(finding);
  std::string text = printable(in_full ? message : shortened(message));
  const auto add = [&](std::string_view label, std::string_view value,
                       std::string_view indent = "          | ") {
    text += fmt::format("\n  {:<9} {}", label, printable(value, indent));
  };
  for (const Origin& origin :
       finding.origins | std::views::take(in_full ? finding.origins.size() : kMostOrigins)) {
    add("from", origin_text(origin));
  }
  if (!finding.sequence.is_alone()) add("sequence", sequence_text(finding));
  const Kind& kind = kind_of(finding.case_run.test);
  auto rows = kind.rows(finding.case_run);
  if (!in_full) rows.resize(kind.count_short_rows());
  for (const auto& [label, value] : rows) {
    add(label, value);
  }
  add("replay", replay_command(finding, options));
  if (const auto program = reproducer_of(finding)) {
    const bool is_shown = in_full || std::ranges::count(program->text, '\n') < kMostLines;
    add(program->label,
        !finding.reproducer.empty() ? finding.reproducer.string()
        : is_shown                  ? program->text
        : program->extension.empty()
            ? "add --verbose to print the lines that show it"
            : "add --verbose to print a program that shows it, or --findings DIR to save that",
        "            ");
  }
  return text;
}

}  // namespace layoutcheck
