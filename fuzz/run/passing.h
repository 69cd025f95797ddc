#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "fuzz/run/findings.h"
#include "fuzz/run/source.h"

// The cases that a baseline keeps as a record of what worked.

namespace layoutcheck {

inline constexpr std::string_view kPassingFile = "passing.jsonl";

/// A passing case, and a trait that no case before it had. It can pass between forks as bytes.
struct Witness {
  std::uint64_t index;
  Digest trait;  ///< Of its call's name and one thing about it, such as a dtype.
  /// Set to its operator if the case is worth keeping only beside a finding in that operator.
  std::string_view only_beside;
};

/// Whether the target was right on a case, and did not refuse it if it is an operator call.
bool has_worked(const CaseRun& case_run);

/// Picks a few cases that between them have every trait that is seen.
class Witnesses {
 public:
  /// Appends a witness for each new trait of a case that has worked.
  void offer(const CaseRun& case_run, std::uint64_t index, std::vector<Witness>& picked);
  bool is_new(Digest trait) { return seen_.insert(trait).second; }

 private:
  std::unordered_set<Digest> seen_;
};

/// Gathers the passing cases of a baseline and of a run, and saves them beside the findings.
class PassingCases {
 public:
  /// Keeps a case of the baseline that still works.
  void keep(const CaseRun& case_run);
  /// Takes the witnesses of each block in order.
  void add(const std::vector<Witness>& witnesses);
  /// Runs the run's own cases again in a new process, and writes those that work there too.
  void save(const CaseSource& source, Checker& checker, const FindingBook& book);

 private:
  void append(const AnyCase& test);

  Witnesses witnesses_;
  std::vector<Witness> picked_;
  std::string text_;
};

}  // namespace layoutcheck
