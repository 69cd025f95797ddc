#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "fuzz/rules/rules.h"
#include "fuzz/run/checker.h"
#include "reference/pytorch.h"

namespace layoutcheck {

/// Holds a target to its profile: ExecuTorch's rules beside PyTorch, or PyTorch alone.
class ReferenceChecker final : public Checker {
 public:
  explicit ReferenceChecker(std::shared_ptr<Target> target,
                            std::int64_t max_bytes = kDefaultMaxBytes, int device_count = 128)
      : target_(std::move(target)),
        max_bytes_(max_bytes),
        pytorch_(device_count),
        rules_(device_count) {}

  std::int64_t max_bytes() const { return max_bytes_; }
  bool is_outside() const override { return target_->is_outside(); }
  void restart() override { target_->restart(); }
  Trouble take_trouble(bool is_last) override { return target_->take_trouble(is_last); }

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;
  bool proves_in_step() override { return target_->proves_in_step(); }

 private:
  void grade(CaseRun& case_run);
  Grade grade_by_rules(CaseRun& case_run, DataUse data);
  Grade grade_by_pytorch(CaseRun& case_run, DataUse data);
  std::optional<Grade> grade_with_leeway(const CaseRun& case_run, DataUse data,
                                         const reference::Trace& pytorch);

  std::shared_ptr<Target> target_;
  std::int64_t max_bytes_;
  reference::PyTorch pytorch_;
  Rules rules_;
  std::vector<Job> jobs_;
};

}  // namespace layoutcheck
