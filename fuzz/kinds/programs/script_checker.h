#pragma once

#include <memory>

#include "fuzz/kinds/checker.h"
#include "fuzz/targets/script_target.h"

namespace layoutcheck {

/// Gives cases to a backend in the user's Python. It is what programs and fake tensors share.
class ScriptChecker : public Checker {
 public:
  /// `python` is null if the target is no backend. `aten` says which cases are valid.
  ScriptChecker(std::shared_ptr<ScriptTarget> python, std::shared_ptr<Target> aten)
      : python_(std::move(python)), aten_(std::move(aten)) {}

  bool is_outside() const override { return true; }
  std::string target_version() const override { return version_; }
  void start() override;
  void restart() override {
    if (python_) python_->restart();
  }

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

  /// The case as a program. Or else nothing, once the case has been set aside.
  virtual std::optional<ProgramCase> prepare(CaseRun& case_run) = 0;
  /// Grades the comparisons that were made, of which there is at least one.
  virtual void compare(const ScriptResult& result, CaseRun& case_run) = 0;

  static std::nullopt_t set_aside(CaseRun& case_run, Excuse excuse, std::string_view cause);

  std::shared_ptr<ScriptTarget> python_;
  std::shared_ptr<Target> aten_;

 private:
  void grade(const ScriptResult& result, CaseRun& case_run);

  std::string version_;
};

}  // namespace layoutcheck
