#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fuzz/grade/grade.h"
#include "fuzz/kinds/shrinker.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// A case, what the target and the reference were seen to do with it, and the judgement of that.
struct CaseRun {
  AnyCase test{};
  bool lists_elements = false;  ///< Asks both sides for the elements themselves, for a report.
  /// Lets a backend share work between this case and others. A failure has to be confirmed alone.
  bool may_pack = false;
  std::optional<Backend> backend{};  ///< That it was given to, if the target is one.
  Device device{};                   ///< Where the target ran it.
  DataUse data = DataUse::None;
  Outcome actual{};
  Outcome expected{};
  Grade grade{};

  /// What the case counts as. It has no verdict if a stop cut it short.
  std::optional<Verdict> verdict() const {
    if (!grade.excuse) return actual.verdict;
    if (grade.excuse == Excuse::PeerDeclines) return expected.verdict;
    return grade.excuse < Excuse::PeerDeclines ? Verdict::Unsupported : Verdict::Skipped;
  }
  const OperatorCall& call() const { return std::get<OperatorCall>(test); }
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

  /// Sets all that follows `may_pack` in each run.
  void check(std::span<CaseRun> case_runs) {
    run_and_grade(case_runs);
    if (is_outside()) rule_out_shifted_answers(case_runs);
  }
  /// Whether the target is another process: see `Target`.
  virtual bool is_outside() const { return false; }
  virtual Trouble take_trouble([[maybe_unused]] bool is_last) { return {}; }
  /// What the target calls itself and its kernels. Empty until it has been sent an operator call.
  virtual std::string target_version() const { return ""; }

  /// Does what the target needs before its first case, if that is slow.
  virtual void start() {}
  /// Has the next case run in a new process, if the target is outside.
  virtual void restart() {}
  /// Tries ever simpler cases, and builds on each that still fails.
  virtual void shrink(const AnyCase& failing, const ShrinkJudge& judge) = 0;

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

}  // namespace layoutcheck
