#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/kinds/kind.h"
#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// Where a saved case came from.
struct Origin {
  std::string file;
  std::int64_t line = 0;
  std::string name{};
  friend bool operator==(const Origin&, const Origin&) = default;
};

/// `file:line`.
std::string place_of(const Origin& origin);

/// A case from a file.
struct PlacedCase {
  SavedCase saved;
  Origin origin;
};

/// Why a finding's case is less than a small one that shows the bug alone. It is saved as the
/// case's note.
enum class Caveat : std::uint8_t { NotShrunk, NeedsEarlierCases, Intermittent, NotSeenAgain };

constexpr auto names(Caveat) {
  return word_list("not fully shrunk",
                   "does not reproduce alone: it failed only after other cases in the same process",
                   "intermittent: it fails in some runs and not in others",
                   "it failed in the run, and no sequence of cases was found that shows it again");
}

/// A way to fail. A known finding covers the ways that it was saved with, and no other.
struct Way {
  std::string call;  ///< An op, a step, an operator, or the cause of a program.
  Symptom symptom{};
  std::optional<Reason> reason{};
  bool is_row_major = false;
  bool is_intermittent = false;  ///< One run of the case alone does not always show it.

  friend auto operator<=>(const Way&, const Way&) = default;
};

/// Chance decides whether such a failure meets a control, so the way is then not row-major.
Way intermittent(Way way);

/// A failure with no call of its own is that of the case's last.
Way way_of(const Failure& failure, const AnyCase& test);

/// That of its first call.
Way way_of(const SavedFailure& failure);

/// One bug, and the cases that show it.
struct Finding {
  std::string signature{};
  std::uint64_t count = 0;
  CaseRun case_run{};  ///< The smallest case, and both outcomes.
  Failure failure{};
  Way way{};
  std::set<std::string> other_calls{};  ///< Those whose failures shrank to this one.
  std::optional<Caveat> caveat{};
  Sequence sequence{};
  std::optional<double> chance{};  ///< Of failing in one run, if it is `Intermittent`.
  std::vector<Origin> origins{};   ///< The first few, if the cases came from files.
  std::filesystem::path file{};
  std::filesystem::path reproducer{};
  bool is_known = false;
  bool is_regression = false;  ///< The baseline has its case as passing.
};

/// Of a case that has failed at its last call.
Finding finding_of(CaseRun case_run);

/// `<call>-<symptom>`, and the rules' reason if they refuse. It holds no size, dtype or profile, so
/// it is the same on every seed. An operator's `::` becomes `.`, to suit a file name. A missed
/// `expect` is a test of its own, and ends in a hash of its case.
std::string signature_of(const Way& way, const AnyCase& test);

/// The finding as a regression case, with the right outcome as its `expect`.
SavedCase to_saved_case(const Finding& finding);

inline std::optional<Reproducer> reproducer_of(const Finding& finding) {
  return kind_of(finding.case_run.test)
      .reproducer(finding.case_run, finding.failure, !finding.way.is_intermittent);
}

}  // namespace layoutcheck
