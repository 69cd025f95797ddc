#pragma once

#include "fuzz/kinds/tensors/tensor_checker.h"
#include "fuzz/rules/rules.h"
#include "reference/pytorch.h"

namespace layoutcheck {

/// Holds a target to its profile: ExecuTorch's rules beside PyTorch, or PyTorch alone.
class ReferenceChecker final : public TensorChecker {
 public:
  explicit ReferenceChecker(std::shared_ptr<Target> target,
                            std::int64_t max_bytes = kDefaultMaxBytes, int device_count = 128)
      : TensorChecker(std::move(target), max_bytes), pytorch_(device_count), rules_(device_count) {}

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

 private:
  void grade(CaseRun& case_run);
  Grade grade_by_rules(CaseRun& case_run, DataUse data);
  Grade grade_by_pytorch(CaseRun& case_run, DataUse data);
  std::optional<Grade> grade_with_leeway(const CaseRun& case_run, DataUse data,
                                         const reference::Trace& pytorch);

  reference::PyTorch pytorch_;
  Rules rules_;
};

}  // namespace layoutcheck
