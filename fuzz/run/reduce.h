#pragma once

#include <functional>
#include <optional>

#include "fuzz/run/finding.h"

namespace layoutcheck {

/// Runs a case that has failed in new processes. Gives its run if it fails in one way every time,
/// which need not be the way in which it first did: an earlier case may have damaged the target.
std::optional<CaseRun> confirm(Checker& checker, const AnyCase& test);

/// Shrinks a confirmed case for as long as `keep_going` says so of the smallest so far, and makes
/// sure that the result fails on its own.
Finding reduce(Checker& checker, const CaseRun& confirmed,
               const std::function<bool(const CaseRun&)>& keep_going);

}  // namespace layoutcheck
