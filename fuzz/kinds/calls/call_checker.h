#pragma once

#include <memory>
#include <vector>

#include "fuzz/compare/referee.h"
#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// Grades operator calls. A call is compared with its control: the same call on the same target
/// with every tensor row-major. The control is compared with the reference, if that has the
/// operator. A call that only a probe shows to be wrong is replaced by that probe.
class CallChecker final : public Checker {
 public:
  /// `aten` works out the outputs of a call, and helps to shrink. `reference` may be it, or null to
  /// trust the control.
  CallChecker(std::shared_ptr<Target> target, std::shared_ptr<Target> reference,
              std::shared_ptr<Target> aten)
      : target_(std::move(target)), reference_(std::move(reference)), aten_(std::move(aten)) {}

  std::size_t batch_size() const override { return 256; }
  // A failing call is confirmed in a new process, which also rules out shifted answers.
  void restart() override { target_->restart(); }
  Trouble take_trouble(bool is_last) override { return target_->take_trouble(is_last); }
  std::string target_version() const override { return description_.target_version.value_or(""); }
  void shrink(const AnyCase& failing, const ShrinkJudge& judge) override;

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

 private:
  struct Group;

  void run_together(std::span<CaseRun> case_runs);

  std::vector<Group> group_by_control(std::span<CaseRun> case_runs);
  void grade_control(Group& group);
  void compare_with_reference(Group& group);
  void fail_row_major(Group& group, Symptom symptom, const Evidence* evidence = nullptr);
  void grade_layouts(Group& group);
  void grade_as_wrong(Group& group, CaseRun& case_run, Symptom symptom,
                      const Evidence* evidence = nullptr);
  bool is_invalid(Group& group);
  void find_intermittent(std::span<Group> groups);

  std::shared_ptr<Target> target_;
  std::shared_ptr<Target> reference_;
  std::shared_ptr<Target> aten_;
  Outcome description_;
};

}  // namespace layoutcheck
