#include "tool/report/reports.h"

#include <algorithm>
#include <cctype>

#include "layoutcheck/formats/json.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

Reports::Reports(const Options& options) : outputs_(Output::open_all(options)) {
  for (Output& output : outputs_) {
    if (auto report = CiReport::for_output(output, options.command)) {
      ci_reports_.push_back(std::move(report));
    }
  }
}

bool Reports::has(Format format) const {
  return std::ranges::contains(outputs_, format, &Output::format);
}

void Reports::add(const Item& item) {
  for (const auto& [format, words] : {std::pair(Format::Text, &item.text),
                                      {Format::Markdown, &item.markdown},
                                      {Format::Json, &item.json}}) {
    if (!*words || !has(format)) continue;
    const std::string rendered = (*words)();
    for (Output& output : outputs_) {
      const bool is_said = item.is_on_stderr && output.is_stdout() && format != Format::Markdown;
      if (output.format() == format && !is_said) output.write(rendered);
    }
  }
  if (!item.ci || ci_reports_.empty()) return;
  const CiItem rendered = item.ci();
  for (const auto& report : ci_reports_) report->add(rendered);
}

void Reports::add_note(std::string_view label, const std::string& words, const CiItem& ci,
                       bool is_on_stderr) {
  const bool is_bad = ci.result == CiItem::Result::Failed;
  add({.text =
           [&] {
             return fmt::format("{}: {}\n", is_bad ? paint(Tone::Bad, label) : label,
                                printable(words));
           },
       .markdown =
           [&] {
             return fmt::format("\n**{:c}{}:** {}\n", std::toupper(label[0]), label.substr(1),
                                markdown_code(words));
           },
       .ci = [&] { return ci; },
       .is_on_stderr = is_on_stderr});
}

void Reports::add_unreadable(const Origin& origin, const std::string& cause) {
  add_note("unreadable", place_of(origin) + ": " + cause,
           {CiItem::Result::Unreadable, place_of(origin), cause, origin}, true);
}

void Reports::finish(const std::string& summary, double seconds) {
  for (const auto& report : ci_reports_) report->finish(summary, seconds);
  for (Output& output : outputs_) output.close();
}

std::string markdown_code(std::string_view text) {
  std::string code = "`";
  for (const char letter : printable(valid_utf8(text), "")) {
    code += letter == '|' ? "\\|"
                          : std::string(1, letter == '`'    ? '\''
                                           : letter == '\n' ? ' '
                                                            : letter);
  }
  return code + "`";
}

}  // namespace layoutcheck
