#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// A case for a target, and the place for its answer. It has a tensor case or an operator call.
struct Job {
  const Case* test;
  DataUse data;
  Outcome* outcome;
  const OperatorCall* call = nullptr;
};

inline Job call_job(const OperatorCall& call, Outcome& outcome) {
  return {nullptr, DataUse::Elements, &outcome, &call};
}

/// The run cannot go on, through no fault of a case.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What an outside target did wrong that is in no outcome.
struct Trouble {
  std::string undecided{};   ///< Why it may be broken, and what would show whether it is.
  std::string bad_exit{};    ///< How it ended, or failed to, and its stderr.
  std::string fatal_case{};  ///< The JSON of an earlier case, which it answers and then dies of.

  void operator+=(const Trouble& other) {
    if (undecided.empty()) undecided = other.undecided;
    if (bad_exit.empty()) bad_exit = other.bad_exit;
    if (fatal_case.empty()) fatal_case = other.fatal_case;
  }
};

/// An implementation under test.
class Target {
 public:
  virtual ~Target() = default;

  /// Overwrites each outcome. Once a stop is requested, some may be left with no verdict.
  virtual void run(std::span<const Job> jobs) = 0;
  /// Whether `run` may be given operator calls.
  virtual bool takes_calls() const { return false; }
  /// Gives `operator_list` and `target_version`, if the target takes operator calls.
  virtual Outcome describe() { return {.verdict = Verdict::Unsupported}; }
  Outcome run_call(const OperatorCall& call) {
    Outcome outcome;
    const Job job = call_job(call, outcome);
    run({&job, 1});
    return outcome;
  }
  /// An outside target works best on many jobs at once, and its reasons are only shown.
  virtual bool is_outside() const { return false; }
  /// Whether each answer so far was to its own case. Finding out may cost a restart. If not, the
  /// next `run` takes the time to find the case that is answered twice.
  virtual bool proves_in_step() { return true; }
  /// Has the next case run alone, in a new process.
  virtual void restart() {}
  /// Since the last call. With `is_last`, the target's process is ended first, to see how it exits.
  virtual Trouble take_trouble([[maybe_unused]] bool is_last) { return {}; }
};

}  // namespace layoutcheck
