#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/rules/executorch.h"
#include "fuzz/run/findings.h"
#include "layoutcheck/explain/explanation.h"
#include "layoutcheck/explain/model_input.h"
#include "tool/options.h"
#include "tool/report/ci_report.h"
#include "tool/report/message_report.h"
#include "tool/report/model_report.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

/// All that `check` has to say of one layout.
struct CheckResult {
  Origin origin;
  std::string read{};  ///< What was read, if it came from pasted text.
  CaseRun case_run{};
  Outcome pytorch{};
  std::optional<ExecuTorchBehaviour> executorch{};  ///< In ExecuTorch's profiles.
  Explanation explanation{};
  std::optional<InputFit> fit{};  ///< With `--model`.
  /// What is wrong besides the layout: a step, a finding, a missed expect.
  std::vector<std::string> faults{};
  bool is_misaligned = false;  ///< If so, the case lacks the strides and offset that were given.
  std::string remedy{};        ///< Set if it was not all checked: what would decide it.
  bool fails = false;
};

/// The table of dims, what the layout is, what each library does, the cause and the fixes.
std::string layout_detail(const CheckResult& result, bool with_map, bool in_colour);

/// Prints results as they come, in constant memory.
class CheckReport {
 public:
  CheckReport(const Options& options, Output& out)
      : options_(options), out_(out), ci_(CiReport::for_output(out, options.command)) {}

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
  std::uint64_t unchecked() const { return unchecked_; }
  std::uint64_t checked() const { return tally_.checked() + files_checked_; }
  std::uint64_t failures() const { return failures_ + failed_lines_ + messages_; }

 private:
  void count_unchecked(const std::string& remedy);
  bool deserves_detail(const CheckResult& result) const;
  void print_text(const CheckResult& result, bool in_detail) const;
  void print_row(const Origin& origin, const std::string& result,
                 const std::vector<std::string>& hints);
  void add_lines(const std::vector<ModelLine>& lines, const std::string& text, std::string summary);

  const Options& options_;
  Output& out_;
  std::unique_ptr<CiReport> ci_;
  std::optional<CheckResult> first_;  // Held back, since a lone layout is shown in detail.
  Tally tally_;
  std::uint64_t failures_ = 0;
  std::uint64_t failed_lines_ = 0;
  std::uint64_t messages_ = 0;
  std::uint64_t files_checked_ = 0;
  std::uint64_t unchecked_ = 0;
  std::vector<std::string> remedies_;
  std::string runtime_;
  std::vector<std::string> file_summaries_;
  bool has_table_ = false;
  ProgressLine clock_;
};

}  // namespace layoutcheck
