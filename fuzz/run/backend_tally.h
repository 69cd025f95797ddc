#pragma once

#include <map>
#include <set>

#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// How many cases were cleanly refused, by stage and cause.
using Refusals = std::map<std::pair<Stage, std::string>, std::uint64_t>;

/// What is counted only of a backend's cases.
struct BackendTally {
  Refusals refusals;
  std::set<std::string> operators;  ///< Of the programs that were graded.

  void add(const CaseRun& case_run);
  void operator+=(const BackendTally& other);
};

}  // namespace layoutcheck
