#pragma once

#include <memory>
#include <vector>

#include "fuzz/exec/channel.h"
#include "fuzz/exec/child_target.h"

namespace layoutcheck {

/// A target in a child process. A command is spoken to in JSON Lines, until it shows by attaching
/// to the channel that it is one of our own programs.
class ProcessTarget final : public Target {
 public:
  /// The command starts with the first case. `timeout` is for one case.
  ProcessTarget(ChildCommand program, ChildTarget::Duration timeout,
                StrayFaults stray_faults = StrayFaults::Reported);

  /// Throws `CannotRun` if the command dies without ever answering.
  void run(std::span<const Job> jobs) override;
  Outcome describe() override { return run_call({}); }
  bool is_outside() const override { return true; }
  bool proves_in_step() override { return child_->proves_in_step(); }
  void restart() override { child_->restart(); }
  Trouble take_trouble(bool is_last) override;

 private:
  ChildTarget::Settings settings_;
  Channel channel_;
  std::unique_ptr<ChildTarget> child_;
  bool is_shared_;
  Trouble earlier_trouble_;
  std::vector<Job> sendable_;
};

}  // namespace layoutcheck
