#pragma once

#include <optional>

#include "fuzz/grade/grade.h"
#include "fuzz/rules/rules.h"
#include "reference/pytorch.h"

namespace layoutcheck {

/// The first call at which the rules and PyTorch give different results.
struct Divergence {
  std::optional<Difference> difference;  ///< Empty if no listed difference explains it.
};

/// Nothing if they agree on every call. Calls after the first divergence start from different
/// tensors, so they are not compared. `expected` is the rules' outcome.
std::optional<Divergence> find_divergence(const Case& test, const RulesTrace& rules,
                                          const Outcome& expected, const reference::Trace& pytorch);

}  // namespace layoutcheck
