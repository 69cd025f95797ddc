#pragma once

#include "fuzz/kinds/programs/script_checker.h"

namespace layoutcheck {

/// Holds an exporter or a compiler to eager PyTorch.
class ProgramChecker final : public ScriptChecker {
 public:
  using ScriptChecker::ScriptChecker;

  std::size_t batch_size() const override { return 32 * (python_ ? python_->jobs() : 1); }
  void shrink(const AnyCase& failing, const ShrinkJudge& judge) override;

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;
  std::optional<ProgramCase> prepare(CaseRun& case_run) override;
  void compare(const ScriptResult& result, CaseRun& case_run) override;

 private:
  void run_control(CaseRun& failing);
};

}  // namespace layoutcheck
