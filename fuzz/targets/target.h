#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// A case for a target, and the place for its answer.
struct Job {
  const Case* test;
  DataUse data;
  Outcome* outcome;
};

/// The run cannot go on, through no fault of a case.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An implementation under test.
class Target {
 public:
  virtual ~Target() = default;

  /// Overwrites each outcome. Once a stop is requested, some may be left with no verdict.
  virtual void run(std::span<const Job> jobs) = 0;
  /// An outside target works best on many jobs at once, and its reasons are only shown.
  virtual bool is_outside() const { return false; }
  /// Whether each answer so far was to its own case. Finding out may cost a restart. If not, the
  /// next `run` takes the time to find the case that is answered twice.
  virtual bool proves_in_step() { return true; }
  /// The faults since the last call that no case brought back when it was run alone.
  virtual std::int64_t take_unconfirmed_faults() { return 0; }
};

}  // namespace layoutcheck
