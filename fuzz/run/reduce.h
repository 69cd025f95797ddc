#pragma once

#include <functional>
#include <optional>

#include "fuzz/run/finding.h"

namespace layoutcheck {

/// Runs a case in a new process, if the target is outside.
CaseRun check_alone(Checker& checker, const AnyCase& test, bool lists_elements = false);

/// What a shrunk finding needs in order to fail, as far as a few more runs can show.
Needs needs_of(Checker& checker, const Finding& finding);

/// What the shrinker may and may not do with one case.
struct Reduction {
  /// Whether a simpler case may stand in for it, if it fails alike.
  std::function<bool(const AnyCase&)> allows = [](const AnyCase&) { return true; };
  /// Whether the result is sure to be dropped, so that it need not be confirmed.
  std::function<bool(const Finding&)> is_repeat = [](const Finding&) { return false; };
};

/// Shrinks a tensor case that has failed, and makes sure that the result fails on its own.
Finding reduce(Checker& checker, AnyCase example, const Failure& located,
               const Reduction& reduction);

/// Shrinks an operator call by how it fails alone, since an earlier call may have damaged the
/// target's memory. Returns nothing for a call that does not fail alone.
std::optional<Finding> reduce_call(Checker& checker, const AnyCase& example,
                                   const Reduction& reduction);

}  // namespace layoutcheck
