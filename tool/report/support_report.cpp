#include "tool/report/support_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/case_writer.h"
#include "tool/report/finding_text.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

using Names = std::vector<std::string_view>;

std::string legend_of(const SupportTable& table) {
  constexpr std::uint64_t kEnoughCalls = 20;
  std::uint64_t fewest = kEnoughCalls;
  for (const OperatorSupport& support : table | std::views::values) {
    for (const Counts<CallStatus>& counts : support.by_layout) {
      if (summary_of(counts) != CallStatus::Right) continue;
      fewest = std::min(fewest, counts[CallStatus::Right]);
    }
  }
  std::string legend =
      "A * after a result, if any, means that some calls with that layout were refused.";
  if (fewest < kEnoughCalls) {
    legend += fmt::format("\nA layout is called right after only {}. More may show it to be wrong.",
                          counted(fewest, "call"));
  }
  return legend;
}

// A row for every operator that was to be tested, called or not.
SupportTable full_table(const RunSummary& summary) {
  SupportTable table = summary.support;
  if (!summary.operators) return table;
  for (const Operator* const op : summary.operators->tested) {
    table.try_emplace(op->name(), op->name());
  }
  for (const std::string& name : summary.operators->without_schema) table.try_emplace(name, name);
  return table;
}

Names not_reached(const SupportTable& table) {
  Names names;
  for (const auto& [name, support] : table) {
    if (!support.is_reached()) names.push_back(name);
  }
  return names;
}

std::map<std::string_view, Names> excluded_by_reason(const RunSummary& summary) {
  std::map<std::string_view, Names> groups;
  for (const Operator* const op :
       summary.operators ? summary.operators->excluded : std::vector<const Operator*>()) {
    groups[op->exclusion].push_back(op->name());
  }
  return groups;
}

// The kinds of layout that any call had.
std::vector<LayoutKind> columns_of(const SupportTable& table) {
  std::vector<LayoutKind> columns;
  for (const LayoutKind kind : kAll<LayoutKind>) {
    const auto has_kind = [&](const auto& row) { return row.second[kind] != Counts<CallStatus>{}; };
    if (std::ranges::any_of(table, has_kind)) columns.push_back(kind);
  }
  return columns;
}

std::string cell_text(const Counts<CallStatus>& counts) {
  const CallStatus status = summary_of(counts);
  if (status == CallStatus::NotReached) return "not reached";
  if (status == CallStatus::WrongRowMajor) return "wrong";
  return fmt::format("{}{}", status,
                     status == CallStatus::Right && counts[CallStatus::Refused] > 0 ? "*" : "");
}

std::string headline(const RunSummary& summary, const SupportTable& table) {
  std::string line =
      fmt::format("{} of {} operators reached a valid call",
                  with_commas(table.size() - not_reached(table).size()), with_commas(table.size()));
  if (!summary.operators) return line;
  line += fmt::format(" in {}, and {} more are excluded", summary.operators->target_version,
                      with_commas(summary.operators->excluded.size()));
  if (const std::size_t count = summary.operators->without_schema.size()) {
    line += fmt::format("; {} lack a schema, which --schemas can give", count);
  }
  return line;
}

std::string wrapped(const Names& names) {
  std::string text = " ";
  std::size_t line_start = 0;
  for (const std::string_view name : names) {
    if (text.size() - line_start + name.size() >= 100) {
      line_start = text.size() + 1;
      text += "\n ";
    }
    text.append(" ").append(printable(name));
  }
  return text + "\n";
}

}  // namespace

std::string operators_text(const RunSummary& summary, bool in_full) {
  constexpr std::size_t kMostNamed = 3;
  const SupportTable table = full_table(summary);
  if (table.empty()) return "";
  std::string text;
  if (in_full) {
    const auto columns = columns_of(table);
    const std::size_t width =
        std::ranges::max(table | std::views::keys | std::views::transform(std::ranges::size));
    text += fmt::format("{:<{}}", "operator", width);
    for (const LayoutKind kind : columns) text += fmt::format("  {:<13}", kind);
    for (const auto& [name, support] : table) {
      text += fmt::format("\n{:<{}}", printable(name), width);
      for (const LayoutKind kind : columns) {
        text += fmt::format("  {:<13}", cell_text(support[kind]));
      }
    }
    text += fmt::format("\n{}\n\n", legend_of(table));
    for (const auto& [reason, names] : excluded_by_reason(summary)) {
      text += fmt::format("excluded, as {}:\n{}", reason, wrapped(names));
    }
  }
  const Counts<CallStatus>& calls = summary.tally.call_statuses;
  if (const std::uint64_t undecided = calls[CallStatus::Undecided]) {
    const std::uint64_t compared = undecided + calls[CallStatus::Right] + calls[CallStatus::Wrong];
    text += fmt::format("{} of the {} that gave a result could be shown neither right nor wrong\n",
                        with_commas(undecided), counted(compared, "call"));
  }
  const Names missed = not_reached(table);
  if (in_full && !missed.empty()) {
    text += "not reached\n" + wrapped(missed);
  } else if (!missed.empty()) {
    text += printable(fmt::format(
                "not reached: {}{}", fmt::join(missed | std::views::take(kMostNamed), ", "),
                missed.size() > kMostNamed ? ", and more that --support names" : "")) +
            '\n';
  }
  return text + printable(headline(summary, table)) + "\n";
}

std::string operators_markdown(const RunSummary& summary) {
  const SupportTable table = full_table(summary);
  if (table.empty()) return "";
  const auto columns = columns_of(table);
  std::string text = fmt::format("\n### Operators\n\n{}. {}\n\n| operator | {} |\n|---|",
                                 markdown_code(headline(summary, table)), legend_of(table),
                                 fmt::join(columns, " | "));
  for (std::size_t i = 0; i < columns.size(); ++i) text += "---|";
  for (const auto& [name, support] : table) {
    text += fmt::format("\n| {} |", markdown_code(name));
    for (const LayoutKind kind : columns) {
      const std::string cell = cell_text(support[kind]);
      text += fmt::format(" {} |", cell == "wrong"    ? "**wrong**"
                                   : cell == "right*" ? "right\\*"
                                                      : cell);
    }
  }
  const auto excluded = excluded_by_reason(summary);
  if (!excluded.empty()) text += "\n\n### Excluded\n";
  for (const auto& [reason, names] : excluded) {
    text += fmt::format("\n- As {}: {}", reason,
                        fmt::join(names | std::views::transform(markdown_code), ", "));
  }
  return text + "\n";
}

Json operators_json(const RunSummary& summary) {
  const SupportTable table = full_table(summary);
  if (table.empty()) return {};
  const auto excluded_json = [](const Operator* op) {
    return Json{{"operator", op->name()}, {"reason", op->exclusion}};
  };
  const auto is_row_major = [](const Finding& finding) { return finding.way.is_row_major; };
  const auto wrong_json = [](const Finding& finding) {
    return Json{{"operator", finding.way.call},
                {"case", finding.case_run.test},
                {"message", finding_message(finding)}};
  };
  const auto row_json = [](const OperatorSupport& support) {
    Json row{{"operator", support.name}};
    for (const LayoutKind kind : kAll<LayoutKind>) {
      Json& cell = row[name_of(kind)] = {{"result", summary_of(support[kind])}};
      for (const CallStatus status : kAll<CallStatus>) {
        if (support[kind][status] > 0) cell[name_of(status)] = support[kind][status];
      }
    }
    return row;
  };
  Json json;
  set_if_given(json, "target", summary.target_version);
  json["reached"] = table.size() - not_reached(table).size();
  json["not_reached"] = not_reached(table);
  json["excluded"] =
      summary.operators ? json_list(summary.operators->excluded, excluded_json) : Json::array();
  json["wrong_row_major"] =
      json_list(summary.findings | std::views::filter(is_row_major), wrong_json);
  json["support"] = json_list(table | std::views::values, row_json);
  return json;
}

}  // namespace layoutcheck
