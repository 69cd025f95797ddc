#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fuzz/exec/method_run.h"
#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// Hears how much of a piece of work is done.
using ProgressSink =
    std::function<void(std::string_view work, std::size_t done, std::size_t total)>;

inline constexpr std::string_view kRaiseRunTime = "raise --run-time";

/// The real ExecuTorch, behind its adapter.
class Runtime {
 public:
  /// `command` starts the adapter, and `time` limits each call and each whole run. Throws
  /// `CannotRun` if it does not start.
  Runtime(std::string command, std::chrono::microseconds time, std::size_t jobs);

  /// Such as "ExecuTorch 1.6.0 (optimized kernels)".
  const std::string& version() const { return version_; }
  bool has_kernel(const std::string& name) const { return kernels_.contains(name); }

  /// The call, or one with its dim orders and lower sizes if it is too large to send. Throws
  /// `InputError` if there is none.
  OperatorCall within_limit(const OperatorCall& call) const;

  /// Grades each call against its control, and the control against PyTorch. Several threads call
  /// `take` at once, each for its own calls.
  void check_calls(std::span<const OperatorCall> calls, const ProgressSink& on_progress,
                   const std::function<void(std::size_t, const CaseRun&)>& take) const;

  /// Runs a method in a process of its own, and gives how that ended. `steps` is only for progress.
  MethodProgress run(const MethodRequest& request, std::size_t steps,
                     const ProgressSink& on_progress) const;

 private:
  std::string command_;
  std::chrono::microseconds time_;
  std::size_t jobs_;
  std::shared_ptr<Target> aten_;
  std::string version_;
  std::set<std::string> kernels_;
};

}  // namespace layoutcheck
