#pragma once

#include <memory>
#include <vector>

#include "fuzz/compare/referee.h"
#include "fuzz/run/checker.h"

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
  AnyCase shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                 const std::function<bool()>& keep_going) override;

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

 private:
  struct Group;

  std::vector<Group> group_by_control(std::span<CaseRun> case_runs);
  void grade_control(Group& group);
  void compare_with_reference(Group& group);
  void fail_row_major(Group& group, Symptom symptom, const OperatorCall& shown,
                      const Outcome& actual, const Outcome& expected);
  void grade_layouts(Group& group);
  void grade_as_wrong(Group& group, CaseRun& case_run, Symptom symptom);
  bool is_invalid(Group& group);
  void find_intermittent(std::span<Group> groups);

  std::shared_ptr<Target> target_;
  std::shared_ptr<Target> reference_;
  std::shared_ptr<Target> aten_;
  Outcome description_;
};

/// What a call that failed did: its first wrong element, its stray write or its crash.
std::string call_symptom(const OperatorCall& call, const Outcome& actual, const Failure& failure);

/// Why a target that gave this description cannot be sent calls.
std::string no_operators_cause(const Outcome& description);

/// Gives each kind of case to its own checker.
class AnyChecker final : public Checker {
 public:
  /// The two have the same target. With `expects_calls`, its batches are sized for calls.
  AnyChecker(std::unique_ptr<Checker> tensors, std::unique_ptr<Checker> calls, bool expects_calls)
      : tensors_(std::move(tensors)), calls_(std::move(calls)), expects_calls_(expects_calls) {}

  bool is_outside() const override { return tensors_->is_outside(); }
  void restart() override { tensors_->restart(); }
  std::size_t batch_size() const override {
    return (expects_calls_ ? calls_ : tensors_)->batch_size();
  }
  Trouble take_trouble(bool is_last) override { return tensors_->take_trouble(is_last); }
  std::string target_version() const override { return calls_->target_version(); }
  AnyCase shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                 const std::function<bool()>& keep_going) override {
    Checker& checker = std::holds_alternative<Case>(failing) ? *tensors_ : *calls_;
    return checker.shrink(std::move(failing), still_fails, keep_going);
  }

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

 private:
  std::unique_ptr<Checker> tensors_;
  std::unique_ptr<Checker> calls_;
  bool expects_calls_;
};

}  // namespace layoutcheck
