#pragma once

#include <memory>

#include "fuzz/targets/core_target.h"
#include "tool/commands/programs.h"
#include "tool/report/check_report.h"

namespace layoutcheck {

/// Gathers what the target, PyTorch, the explainer and the model each say of a layout.
class Inspector {
 public:
  /// `model_input` is null without `--model`.
  Inspector(const Options& options, ChosenInput* model_input);

  /// `pasted` is the text that the case was read from, if any.
  CheckResult inspect(const PlacedCase& placed, const Pasted* pasted = nullptr);
  /// Adds the fixes and what each library does, which most lines of a long report omit.
  void add_detail(const SavedCase& saved, CheckResult& result);
  std::string target_version() const { return checker_->target_version(); }
  Trouble end_target() { return checker_->take_trouble(true); }

 private:
  CaseRun run(const SavedCase& saved, const AnyCase& test);
  CheckResult inspect_call(const PlacedCase& placed);
  CheckResult inspect_layout(const PlacedCase& placed, const Case& test, const Audience& audience);
  void follow_to_the_end(const Case& test, const Audience& audience, CheckResult& result);
  Audience audience_of(const SavedCase& saved) const;

  const Options& options_;
  std::unique_ptr<Checker> checker_;
  ChosenInput* model_input_;
  reference::PyTorch pytorch_;
  Rules rules_;
  CoreTarget core_;
};

}  // namespace layoutcheck
