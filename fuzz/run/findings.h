#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/run/finding.h"
#include "fuzz/run/sequence.h"

namespace layoutcheck {

/// Cases that failed in one way, as a run saw them.
struct Sighting {
  Failure located;
  std::function<AnyCase()> example;  ///< Making a call again is slow, and is seldom needed.
  std::uint64_t count = 1;
  History history = nullptr;
  std::optional<Origin> origin{};
};

/// Confirms and shrinks failing cases, groups them, and saves each group as it is first seen.
class FindingBook {
 public:
  /// Throws `CannotRun` if `folder` cannot be made. Without one, nothing is saved.
  FindingBook(Checker& checker, std::optional<std::filesystem::path> folder);

  /// Lets the cases that fail in the finding's ways pass.
  void add_known(Finding finding);
  /// Whether a known finding has this way.
  bool is_known(const Way& way) const;

  void add(const Sighting& sighting);
  /// Records a failure that shrinking would not keep, or that is not safe to run again.
  void add_as_it_is(Finding finding, const std::optional<Origin>& origin = {});
  /// Writes a file into the folder, if there is one.
  void write(const std::string& name, const std::string& text) const;
  bool saves() const { return folder_.has_value(); }

  /// In the order first seen. A known finding that no case has hit has a count of 0.
  const std::vector<Finding>& findings() const { return findings_; }
  std::size_t new_findings() const { return new_findings_; }
  /// How many slow cases failed after the time had run out, and were put under no finding.
  std::uint64_t untraced() const { return untraced_; }
  /// Set if the target went silent once, which a busy machine could explain as well as a bug.
  const std::optional<std::string>& stalled_call() const { return stalled_call_; }

 private:
  std::optional<std::size_t> position_of(const Way& way) const;
  bool has_known(const std::function<bool(const Way&)>& is_wanted) const;
  std::size_t file_confirmed(const CaseRun& confirmed);
  std::size_t file_slow(const CaseRun& confirmed);
  std::optional<std::size_t> file_unconfirmed(const Sighting& sighting, const AnyCase& example);
  std::size_t file(Finding finding);
  void count_under(std::size_t position, std::uint64_t count, const std::optional<Origin>& origin);
  void save(Finding& finding) const;

  Checker& checker_;
  std::optional<std::filesystem::path> folder_;
  std::vector<Finding> findings_;
  std::map<Way, std::size_t> by_way_;
  std::multimap<std::string, std::size_t> known_misses_;  // Of an `expect`, by signature.
  std::size_t new_findings_ = 0;
  std::size_t searches_ = 0;
  std::uint64_t untraced_ = 0;
  std::optional<std::string> stalled_call_;
};

}  // namespace layoutcheck
