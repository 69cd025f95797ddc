#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/run/block.h"
#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// Where a saved case came from.
struct Origin {
  std::string file;
  std::int64_t line = 0;
  std::string name{};
};

/// One bug: the cases that shrink to the same signature.
struct Finding {
  std::string signature;
  std::uint64_t count = 0;
  CaseRun case_run{};  ///< The smallest case, and both outcomes.
  Failure failure;
  std::vector<Origin> origins{};  ///< The first few, if the cases came from files.
  std::filesystem::path file{};
  std::filesystem::path reproducer{};
  bool is_known = false;
};

/// `<call>-<symptom>`, and the rules' reason if they refuse. It holds no number, dtype or
/// profile, so it is the same on every seed. An operator's `::` becomes `.`, to suit a file name.
std::string signature_of(const Failure& failure, const AnyCase& test);

/// A program that shows a finding without layoutcheck.
struct ReproducerFile {
  std::string_view extension;
  std::string text;
};
using Reproducer = std::function<std::optional<ReproducerFile>(const Finding&)>;

/// Shrinks failing cases, groups them, and saves each group as it is first seen.
class FindingBook {
 public:
  /// Throws `CannotRun` if `folder` cannot be made. Without one, nothing is saved.
  FindingBook(Checker& checker, std::optional<std::filesystem::path> folder,
              Reproducer reproducer = nullptr);

  /// Lets the bug behind a saved finding pass. Returns whether that case still fails. A call that
  /// cannot be checked is taken to.
  bool add_known(const AnyCase& test);
  /// Counts cases that fail as the one that `example` makes does. Returns false, and counts
  /// nothing, for an operator call that does not fail again on its own.
  bool add(const Failure& located, const std::function<AnyCase()>& example, std::uint64_t count,
           const std::optional<Origin>& origin = {});
  /// Records a failure that shrinking would not keep, or that is not safe to run again.
  void add_as_it_is(const CaseRun& case_run, const Failure& failure,
                    const std::optional<Origin>& origin = {});

  /// In the order first seen. A known finding that no case has hit has a count of 0.
  const std::vector<Finding>& findings() const { return findings_; }
  std::size_t new_findings() const;

 private:
  std::optional<std::size_t> file_under(const Failure& located,
                                        const std::function<AnyCase()>& make_example);
  void save(Finding& finding) const;

  Checker& checker_;
  std::optional<std::filesystem::path> folder_;
  Reproducer reproducer_;
  std::vector<Finding> findings_;
  // Only the first case that fails in a given way is shrunk. The rest join its finding.
  std::vector<std::pair<Failure, std::size_t>> filed_;
};

/// The finding as a regression case, with the right outcome as its `expect`.
SavedCase to_saved_case(const Finding& finding);

}  // namespace layoutcheck
