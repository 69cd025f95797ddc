#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/grade/grade.h"
#include "fuzz/targets/footprint.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// A case, the actual and the expected outcome, and the grade that comparing them gave.
struct CaseRun {
  AnyCase test{};
  bool lists_elements = false;  ///< Asks both sides for the elements themselves, for a report.
  DataUse data = DataUse::None;
  Outcome actual{};
  Outcome expected{};
  Grade grade{};

  /// Null if the case is a tensor case.
  const OperatorCall* call() const { return std::get_if<OperatorCall>(&test); }
  const Case& tensor_case() const { return std::get<Case>(test); }
};

/// Thrown by a checker for a case that failed in a way after which no other can be run.
struct FatalFailure : std::exception {
  explicit FatalFailure(CaseRun failed) : case_run(std::move(failed)) {}
  CaseRun case_run;
};

/// Runs cases on a target, and grades what it did.
class Checker {
 public:
  virtual ~Checker() = default;

  /// Sets all that follows `lists_elements` in each run.
  void check(std::span<CaseRun> case_runs) {
    run_and_grade(case_runs);
    if (is_outside()) rule_out_shifted_answers(case_runs);
  }
  /// Whether the target is another process: see `Target`.
  virtual bool is_outside() const { return false; }
  virtual Trouble take_trouble([[maybe_unused]] bool is_last) { return {}; }
  /// What the target calls itself and its kernels. Empty until it has been sent an operator call.
  virtual std::string target_version() const { return ""; }

  /// Has the next case run in a new process, if the target is outside.
  virtual void restart() {}
  /// Reduces a case with `still_fails` as its test, until `keep_going` is false.
  virtual AnyCase shrink(AnyCase failing, const std::function<bool(const AnyCase&)>& still_fails,
                         const std::function<bool()>& keep_going);

  /// How many cases to give `check` at once. In this process, as many as stay in the cache.
  virtual std::size_t batch_size() const { return is_outside() ? 512 : 32; }

  CaseRun check_one(const AnyCase& test, bool lists_elements = false) {
    CaseRun case_run{.test = test, .lists_elements = lists_elements};
    check({&case_run, 1});
    return case_run;
  }

 protected:
  virtual void run_and_grade(std::span<CaseRun> case_runs) = 0;
  /// See `Target`.
  virtual bool proves_in_step() { return true; }

 private:
  void rule_out_shifted_answers(std::span<CaseRun> case_runs);

  std::vector<Failure> proven_;
};

/// Decides each case's use of data, and makes it a job that answers into `side`.
inline void make_jobs(std::span<CaseRun> case_runs, std::int64_t max_bytes, Outcome CaseRun::* side,
                      std::vector<Job>& jobs) {
  jobs.clear();
  for (CaseRun& case_run : case_runs) {
    case_run.data = data_use_for(case_run.tensor_case(), max_bytes);
    if (case_run.lists_elements && case_run.data == DataUse::Digest) {
      case_run.data = DataUse::Elements;
    }
    jobs.push_back({&case_run.tensor_case(), case_run.data, &(case_run.*side)});
  }
}

}  // namespace layoutcheck
