#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/grade/grade.h"
#include "fuzz/targets/footprint.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// A case on its way through the loop.
struct Trial {
  Case test{};
  bool lists_elements = false;  ///< Asks both sides for the elements themselves, for a report.
  DataUse data = DataUse::None;
  Outcome outcome{};
  Outcome expected{};
  Judgement judgement{};
};

/// Runs cases on a target, and grades what it did.
class Checker {
 public:
  virtual ~Checker() = default;

  /// Sets all that follows `lists_elements` in each trial.
  void check(std::span<Trial> trials) {
    run_and_grade(trials);
    if (is_outside()) rule_out_shifted_answers(trials);
  }
  /// Whether the target is another process: see `Target`.
  virtual bool is_outside() const { return false; }
  virtual std::int64_t take_unconfirmed_faults() { return 0; }

  /// How many trials to give `check` at once. In this process, a few keep each stage's code cached.
  std::size_t batch_size() const { return is_outside() ? 512 : 32; }

  Trial check_one(const Case& test, bool lists_elements = false) {
    Trial trial{.test = test, .lists_elements = lists_elements};
    check({&trial, 1});
    return trial;
  }

 protected:
  virtual void run_and_grade(std::span<Trial> trials) = 0;
  /// See `Target`.
  virtual bool proves_in_step() { return true; }

 private:
  void rule_out_shifted_answers(std::span<Trial> trials);

  std::vector<Failure> proven_;
};

/// Decides each trial's use of data, and makes it a job that answers into `side`.
inline void make_jobs(std::span<Trial> trials, std::int64_t max_bytes, Outcome Trial::* side,
                      std::vector<Job>& jobs) {
  jobs.clear();
  for (Trial& trial : trials) {
    trial.data = data_use_for(trial.test, max_bytes);
    if (trial.lists_elements && trial.data == DataUse::Digest) trial.data = DataUse::Elements;
    jobs.push_back({&trial.test, trial.data, &(trial.*side)});
  }
}

}  // namespace layoutcheck
