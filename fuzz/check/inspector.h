#pragma once

#include <memory>

#include "fuzz/check/chosen_input.h"
#include "fuzz/rules/executorch.h"
#include "fuzz/rules/rules.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/explain/explanation.h"

namespace layoutcheck {

/// All that `check` has to say of one case.
struct CheckResult {
  Origin origin;
  std::string read{};  ///< What was read, if it came from pasted text.
  CaseRun case_run{};
  Outcome pytorch{};
  std::optional<ExecuTorchBehaviour> executorch{};  ///< In ExecuTorch's profiles.
  Explanation explanation{};
  bool is_explained = true;       ///< False for an operator call, which has no one layout.
  std::optional<InputFit> fit{};  ///< With `--model`.
  /// What is wrong besides the layout: a step, a finding, a missed expect.
  std::vector<std::string> faults{};
  bool is_misaligned = false;  ///< If so, the case lacks the strides and offset that were given.
  std::string remedy{};        ///< Set if it was not all checked: what would decide it.
  bool fails = false;
};

/// Gathers what the target, PyTorch, the explainer and the model each say of a case.
class Inspector {
 public:
  struct Settings {
    bool strict = false;
    std::optional<Api> api{};  ///< Whose words the fixes are in, if the user chose.
    Binding binding{};
  };

  /// `model_input` is null without `--model`.
  Inspector(std::unique_ptr<Checker> checker, Settings settings, ChosenInput* model_input)
      : checker_(std::move(checker)), settings_(settings), model_input_(model_input) {}

  /// `pasted` is the text that the case was read from, if any.
  CheckResult inspect(const PlacedCase& placed, const Pasted* pasted = nullptr);
  /// Adds the fixes and what each library does, which most lines of a long report omit.
  void add_detail(const SavedCase& saved, CheckResult& result);
  std::string target_version() const { return checker_->target_version(); }
  Trouble end_target() { return checker_->take_trouble(true); }

 private:
  CaseRun run(const SavedCase& saved, const AnyCase& test);
  CheckResult inspect_layout(const PlacedCase& placed);
  void follow_to_the_end(const Case& test, const Audience& audience, CheckResult& result);
  void judge(const SavedCase& saved, CheckResult& result);
  Audience audience_of(const SavedCase& saved) const;

  std::unique_ptr<Checker> checker_;
  Settings settings_;
  ChosenInput* model_input_;
  reference::PyTorch pytorch_;
  Rules rules_;
  CoreTarget core_;
};

}  // namespace layoutcheck
