#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "fuzz/compare/results.h"
#include "fuzz/operators/probes.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// What shows a result to be wrong.
struct Evidence {
  struct ProbeRun {
    OperatorCall call;
    Outcome actual;
    Outcome expected;
  };

  WrongResult wrong;
  std::optional<ProbeRun> probe{};  ///< Unset if the call's own values show it.
};

/// Decides whether calls give the result of their one control. It runs more calls where their own
/// values cannot show that.
class Referee {
 public:
  /// The calls run on `tested`, and their control on `trusted`, where it gave `expected`.
  Referee(const Operator& op, Target& tested, Target& trusted, Target& aten,
          const OperatorCall& control, const Outcome& expected)
      : op_(op),
        tested_(tested),
        trusted_(trusted),
        aten_(aten),
        control_(control),
        expected_(expected),
        shows_nothing_(shows_nothing(expected)) {}

  /// `actual` is the call's outcome, which accepts it.
  Ruling rule(const OperatorCall& call, const Outcome& actual);
  /// Of the last call that was wrong.
  const Evidence& evidence() const { return evidence_.value(); }

 private:
  ResultMismatch measure(const OperatorCall& call, const Outcome& actual,
                         const OperatorCall& control, const Outcome& expected);
  Ruling rule_by_probes(const OperatorCall& call, Distance own);
  bool agrees_with_float32(const Outcome& actual);
  const Outcome& trusted_outcome(const OperatorCall& control);

  const Operator& op_;
  Target& tested_;
  Target& trusted_;
  Target& aten_;
  const OperatorCall& control_;
  const Outcome& expected_;
  bool shows_nothing_;
  std::optional<Evidence> evidence_;
  // The layouts of one call need the same few controls, and give the same few results.
  std::deque<std::pair<OperatorCall, Outcome>> trusted_outcomes_;
  std::deque<std::pair<OperatorCall, std::vector<Outcome>>> nudged_outcomes_;
  std::vector<std::vector<CallResult>> right_results_;
};

}  // namespace layoutcheck
