#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/run/block.h"
#include "fuzz/run/finding.h"

namespace layoutcheck {

/// What came of running a saved finding again.
enum class KnownState : std::uint8_t { Fails, Fixed, Unchecked };

/// Shrinks failing cases, groups them, and saves each group as it is first seen.
class FindingBook {
 public:
  /// Throws `CannotRun` if `folder` cannot be made. Without one, nothing is saved.
  FindingBook(Checker& checker, std::optional<std::filesystem::path> folder,
              Reproducer reproducer = nullptr);

  /// Lets the bug behind a saved finding pass, if its case still fails.
  KnownState add_known(const SavedCase& saved);
  /// Counts cases that fail as the one that `example` makes does, and returns how many it counted.
  /// That is none if the example is an operator call that passes on its own, and only the example
  /// if it fails in another way on its own.
  std::uint64_t add(const Failure& located, const std::function<AnyCase()>& example,
                    std::uint64_t count, const std::optional<Origin>& origin = {});
  /// Records a failure that shrinking would not keep, or that is not safe to run again.
  void add_as_it_is(const CaseRun& case_run, const Failure& failure,
                    const std::optional<Origin>& origin = {});

  /// In the order first seen. A known finding that no case has hit has a count of 0.
  const std::vector<Finding>& findings() const { return findings_; }
  std::size_t new_findings() const { return new_findings_; }
  /// The cases that were counted under a known finding with no time to show that it is their bug.
  std::uint64_t taken_on_trust() const;

 private:
  using Clock = std::chrono::steady_clock;

  // The cases that fail in one way. Only a few of them are shrunk, and the rest follow those.
  struct Way {
    Failure failure;
    std::size_t first_finding;
    std::map<Trigger, std::size_t> sampled{};
    std::map<Trigger, std::uint64_t> unsampled{};
  };

  // It takes time, and matters only to a baseline: the one in use, or the one being saved.
  bool tells_bugs_apart() const { return has_known_ || folder_; }
  std::optional<std::size_t> file_under(const Failure& located,
                                        const std::function<AnyCase()>& make_example,
                                        std::uint64_t count);
  std::optional<std::size_t> file_call(const AnyCase& example);
  std::size_t file_sample(Way& way, const Failure& located,
                          const std::function<AnyCase()>& make_example, std::uint64_t count);
  Way* find_way(const Failure& located);
  std::optional<std::size_t> find_same_bug(const Finding& reduced) const;
  std::size_t file(Finding reduced);
  std::size_t append(Finding finding);
  void count_under(std::size_t position, std::uint64_t count, const std::optional<Origin>& origin);
  void save(Finding& finding) const;

  Checker& checker_;
  std::optional<std::filesystem::path> folder_;
  Reproducer reproducer_;
  std::vector<Finding> findings_;
  // By the signature of its failure, to which a finding may add a number.
  std::multimap<std::string, std::size_t> by_signature_;
  std::size_t new_findings_ = 0;
  bool has_known_ = false;
  std::set<std::string> known_names_;
  std::vector<Way> ways_;
  Clock::time_point started_ = Clock::now();
  Clock::duration sampling_time_{};
};

}  // namespace layoutcheck
