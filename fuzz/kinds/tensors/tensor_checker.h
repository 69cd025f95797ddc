#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "fuzz/kinds/checker.h"
#include "fuzz/kinds/tensors/shrink.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {

/// What the checkers of tensor cases share.
class TensorChecker : public Checker {
 public:
  TensorChecker(std::shared_ptr<Target> target, std::int64_t max_bytes)
      : target_(std::move(target)), max_bytes_(max_bytes) {}

  bool is_outside() const override { return target_->is_outside(); }
  void restart() override { target_->restart(); }
  Trouble take_trouble(bool is_last) override { return target_->take_trouble(is_last); }
  void shrink(const AnyCase& failing, const ShrinkJudge& judge) final {
    shrink_case(std::get<Case>(failing), judge);
  }

 protected:
  bool proves_in_step() override { return target_->proves_in_step(); }

  /// Decides each case's use of data, and has `target` answer into `side`.
  void run_on(Target& target, std::span<CaseRun> case_runs, Outcome CaseRun::* side) {
    jobs_.clear();
    for (CaseRun& case_run : case_runs) {
      case_run.data = data_use_for(case_run.tensor_case(), max_bytes_);
      if (case_run.lists_elements && case_run.data == DataUse::Digest) {
        case_run.data = DataUse::Elements;
      }
      jobs_.push_back({&case_run.tensor_case(), case_run.data, &(case_run.*side)});
    }
    target.run(jobs_);
  }

  static bool moves_data(const CaseRun& case_run) {
    const Case& test = case_run.tensor_case();
    return case_run.actual.verdict == Verdict::Accept && case_run.data != DataUse::None &&
           (test.op > Op::FromBlob || !test.then.empty()) && case_run.expected.numel > 0 &&
           has_values(case_run.expected.dtype.value_or(test.dtype_or_default()));
  }

  std::shared_ptr<Target> target_;
  std::int64_t max_bytes_;

 private:
  std::vector<Job> jobs_;
};

}  // namespace layoutcheck
