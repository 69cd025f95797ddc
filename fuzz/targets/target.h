#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "layoutcheck/model/any_case.h"
#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// A case for a target, and the place for its answer.
struct Job {
  std::variant<const Case*, const OperatorCall*, const ProgramCase*> test;
  DataUse data;
  Outcome* outcome;
  bool is_whole_case = true;  ///< False for one of the several runs that grade a case together.
};

inline Job call_job(const OperatorCall& call, Outcome& outcome) {
  return {&call, DataUse::Digest, &outcome, false};
}

inline Job job_for(const AnyCase& test, DataUse data, Outcome& outcome) {
  return std::visit([&](const auto& held) { return Job{&held, data, &outcome}; }, test);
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

/// A target that answers each case in this process, into an outcome that has been cleared. It
/// declines a kind of case whose function it does not override.
class LocalTarget : public Target {
 public:
  void run(std::span<const Job> jobs) final {
    for (const Job& job : jobs) {
      job.outcome->clear();
      std::visit([&](const auto* test) { dispatch(*test, job); }, job.test);
    }
  }

 protected:
  virtual void answer_case(const Case&, DataUse, Outcome& outcome) {
    outcome.verdict = Verdict::Unsupported;
  }
  virtual void answer_call(const OperatorCall&, Outcome& outcome) {
    outcome.verdict = Verdict::Unsupported;
  }

  /// Gives each of its values, in each call.
  virtual void answer_program(const ProgramCase&, Outcome& outcome) {
    outcome.verdict = Verdict::Unsupported;
  }

 private:
  void dispatch(const ProgramCase& program, const Job& job) {
    answer_program(program, *job.outcome);
  }
  void dispatch(const Case& test, const Job& job) { answer_case(test, job.data, *job.outcome); }
  // A call with no name asks which operators there are.
  void dispatch(const OperatorCall& call, const Job& job) {
    call.name.empty() ? void(*job.outcome = describe()) : answer_call(call, *job.outcome);
  }
};

}  // namespace layoutcheck
