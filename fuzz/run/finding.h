#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/run/checker.h"
#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// Where a saved case came from.
struct Origin {
  std::string file;
  std::int64_t line = 0;
  std::string name{};
};

/// Why a finding's case is less than a small one that shows the bug. It is saved as the case's
/// note.
enum class Caveat : std::uint8_t { NotShrunk, NeedsEarlierCases };

constexpr auto names(Caveat) {
  return word_list(
      "not fully shrunk, as time ran out",
      "does not reproduce alone: it failed only after other cases in the same process");
}

/// One bug, and the cases that show it.
struct Finding {
  std::string signature;
  std::uint64_t count = 0;
  CaseRun case_run{};  ///< The smallest case, and both outcomes.
  Failure failure{};
  std::optional<Caveat> caveat{};
  Needs needs{};
  std::vector<Origin> origins{};  ///< The first few, if the cases came from files.
  std::filesystem::path file{};
  std::filesystem::path reproducer{};
  bool is_known = false;
};

/// `<call>-<symptom>`, and the rules' reason if they refuse. It holds no size, dtype or profile, so
/// it is the same on every seed. An operator's `::` becomes `.`, to suit a file name. A missed
/// `expect` is a test of its own, and ends in a hash of its case.
std::string signature_of(const Failure& failure, const AnyCase& test);

/// The finding as a regression case, with the right outcome as its `expect`.
SavedCase to_saved_case(const Finding& finding);

/// The symptom that a finding was saved with, as its signature gives it. Nothing for a case that
/// has another kind of name.
std::optional<Symptom> saved_symptom(const SavedCase& saved);

/// A program that shows a finding without layoutcheck.
struct ReproducerFile {
  std::string_view extension;
  std::string text;
};
using Reproducer = std::function<std::optional<ReproducerFile>(const Finding&)>;

}  // namespace layoutcheck
