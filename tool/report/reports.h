#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tool/report/ci_report.h"

namespace layoutcheck {

/// One entry of a report, in the words of each format that shows it. Only those of a format that
/// was asked for are made.
struct Item {
  using Words = std::function<std::string()>;

  Words text{};
  Words markdown{};
  Words json{};
  std::function<CiItem()> ci{};
  bool is_on_stderr = false;  ///< If so, text and JSON on stdout leave it out.
};

/// Renders one list of items, as they come, to stdout and to each `--report`.
class Reports {
 public:
  /// Throws `InputError` for a file that cannot be written.
  explicit Reports(const Options& options);

  bool has(Format format) const;
  void add(const Item& item);
  /// Adds a remark that every format but JSON shows: after `label` for a person, and as `ci`.
  void add_note(std::string_view label, const std::string& words, const CiItem& ci,
                bool is_on_stderr = false);
  void add_unreadable(const Origin& origin, const std::string& cause);
  /// `summary` ends a CI system's report. Throws `CannotRun`.
  void finish(const std::string& summary, double seconds);

 private:
  std::vector<Output> outputs_;
  std::vector<std::unique_ptr<CiReport>> ci_reports_;
};

/// A user's text as a Markdown code span that stays in its table cell.
std::string markdown_code(std::string_view text);

}  // namespace layoutcheck
