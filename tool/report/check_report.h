#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/check/check_tally.h"
#include "tool/report/message_report.h"
#include "tool/report/model_report.h"
#include "tool/report/reports.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

/// The table of dims, what the layout is, what each library does, the cause and the fixes.
std::string layout_detail(const CheckResult& result, bool with_map, bool in_colour);

/// Turns the results of `check` into items as they come, in constant memory.
class CheckReport {
 public:
  /// Each result is counted in `tally`.
  CheckReport(const Options& options, CheckTally& tally)
      : options_(options), reports_(options), tally_(tally) {}

  /// Whether `add` may read what `Inspector::add_detail` adds.
  bool may_show_detail(const CheckResult& result) const;
  void add(const CheckResult& result);
  void add(const MessageResult& result);
  /// Of a program or a data file. A person sees it only if it fails, or with `--tensors`.
  void add_tensor(const CheckResult& result);
  /// Says what runs the kernels of the results that follow.
  void name_runtime(const std::string& version) { runtime_ = version; }
  void add_program(const std::filesystem::path& file, const std::vector<MethodResult>& methods);
  void add_data(const std::filesystem::path& file, const DataFile& data);
  void add_unreadable(const Origin& origin, const std::string& cause);
  /// What the target did wrong as a whole, or why it could not be run.
  void add_note(CiItem::Result result, const std::string& title, const std::string& text);
  /// With `is_undecided`, the report ends with `undecided_line`.
  void finish(bool is_undecided);

  /// How many parts are unchecked, and what would decide them.
  std::string undecided_line() const;

 private:
  bool deserves_detail(const CheckResult& result) const;
  std::string text_of(const CheckResult& result, bool in_detail);
  void draw(const Origin& origin, const std::function<Sketch()>& sketch);
  /// Of the first result, if it is still held back.
  std::string release_first(bool in_detail);
  Item item_of(const CheckResult& result);
  std::string row(const Origin& origin, const std::string& result,
                  const std::vector<std::string>& hints);
  void add_lines(const std::vector<ModelLine>& lines, const std::string& text, std::string summary);
  std::string count_line(const Tally& cases) const;

  const Options& options_;
  Reports reports_;
  CheckTally& tally_;
  std::optional<CheckResult> first_;  // Held back from the text, which shows a lone one in detail.
  Tally shown_;                       // The cases that a person sees.
  std::string runtime_;
  std::vector<std::string> file_summaries_;
  std::vector<std::string> graphs_;  // They follow the table in Markdown.
  std::uint64_t plain_lines_ = 0;
  bool has_table_ = false;
  ProgressLine clock_;
};

}  // namespace layoutcheck
