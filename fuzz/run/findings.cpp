#include "fuzz/run/findings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "fuzz/exec/stop.h"
#include "fuzz/grade/mismatch.h"
#include "fuzz/kinds/programs/cause.h"
#include "fuzz/run/block.h"
#include "fuzz/run/reduce.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kMostOrigins = 20;
// Only a target that hangs, or is very slow to restart, comes near this.
constexpr auto kLongestShrink = std::chrono::seconds(60);
// Damage to the heap can end a call of any operator, and a search for each would take minutes.
constexpr std::size_t kMostSearches = 8;

// A call that fails only after those of one other operator is that operator's victim.
std::optional<std::string> find_culprit(const Sequence& sequence, const std::string& victim) {
  std::set<std::string> names;
  for (const AnyCase& earlier : sequence.after) {
    if (kind_of(earlier).shrinks_to_other_calls()) return std::nullopt;
    names.emplace(kind_of(earlier).last_call(earlier));
  }
  names.erase(victim);
  return names.size() == 1 ? std::optional(*names.begin()) : std::nullopt;
}

}  // namespace

FindingBook::FindingBook(Checker& checker, std::optional<std::filesystem::path> folder)
    : checker_(checker), folder_(std::move(folder)) {
  if (!folder_) return;
  std::error_code error;
  std::filesystem::create_directories(*folder_, error);
  if (error) {
    throw CannotRun(
        fmt::format("cannot make the folder {}: {}", folder_->string(), error.message()));
  }
}

std::optional<std::size_t> FindingBook::position_of(const Way& way) const {
  auto found = by_way_.find(way);
  if (found == by_way_.end()) {
    found = std::ranges::find_if(by_way_, [&](const auto& entry) {
      const Way& filed = entry.first;
      return filed.symptom == way.symptom && filed.is_intermittent == way.is_intermittent &&
             has_cause(way.call, filed.call);
    });
  }
  return found == by_way_.end() ? std::nullopt : std::optional(found->second);
}

bool FindingBook::is_known(const Way& way) const {
  const auto position = position_of(way);
  return position && findings_[*position].is_known;
}

bool FindingBook::has_known(const std::function<bool(const Way&)>& is_wanted) const {
  return std::ranges::any_of(findings_, [&](const Finding& finding) {
    return finding.is_known && is_wanted(finding.way);
  });
}

void FindingBook::add_known(Finding finding) {
  finding.is_known = true;
  finding.signature = signature_of(finding.way, finding.case_run.test);
  if (finding.way.symptom == Symptom::MissedExpect) {
    known_misses_.emplace(finding.signature, findings_.size());
    return findings_.push_back(std::move(finding));
  }
  const auto [entry, is_new] = by_way_.try_emplace(finding.way, findings_.size());
  for (Way way = finding.way; const std::string& call : finding.other_calls) {
    way.call = call;
    by_way_.try_emplace(way, entry->second);
  }
  if (is_new) findings_.push_back(std::move(finding));
}

std::size_t FindingBook::file(Finding finding) {
  const auto [entry, is_new] = by_way_.try_emplace(finding.way, findings_.size());
  if (is_new) {
    finding.signature = signature_of(finding.way, finding.case_run.test);
    findings_.push_back(std::move(finding));
    ++new_findings_;
  }
  return entry->second;
}

// Each way that the case passes through is filed too, so that no other case is shrunk along it.
std::size_t FindingBook::file_slow(const CaseRun& confirmed) {
  std::vector<Way> ways;
  Finding smallest = reduce(checker_, confirmed, [&](const CaseRun& so_far) {
    ways.push_back(way_of(so_far.grade.failure.value(), so_far.test));
    return !position_of(ways.back()) && !was_interrupted() && ways.back().symptom != Symptom::Hang;
  });
  const auto filed = position_of(smallest.way);
  const std::size_t position = filed ? *filed : file(std::move(smallest));
  Finding& finding = findings_[position];
  for (const Way& way : std::views::reverse(ways)) {
    if (position_of(way)) continue;
    by_way_.emplace(way, position);
    if (!finding.is_known) finding.other_calls.insert(way.call);
  }
  if (finding.count > 0 && !finding.is_known) save(finding);
  return position;
}

std::size_t FindingBook::file_confirmed(const CaseRun& confirmed) {
  const Way way = way_of(confirmed.grade.failure.value(), confirmed.test);
  if (const auto position = position_of(way)) return *position;
  if (kind_of(confirmed.test).is_slow()) return file_slow(confirmed);

  // If the case could shrink to a known call, the verdict rests on the shrinking, which then has
  // no time limit.
  const bool may_change_call = kind_of(confirmed.test).shrinks_to_other_calls();
  const auto is_alike = [&](const Way& other) {
    return may_change_call && other.symptom == way.symptom && other.reason == way.reason &&
           !other.is_intermittent;
  };
  const bool may_be_known = has_known(is_alike);
  const auto deadline = std::chrono::steady_clock::now() + kLongestShrink;
  const auto keep_going = [&](const CaseRun& smallest) {
    if (position_of(way_of(smallest.grade.failure.value(), smallest.test))) return false;
    return may_be_known ? !was_interrupted()
                        : may_shrink() && std::chrono::steady_clock::now() < deadline;
  };
  // With no time left to shrink it, another call is not enough to make it another new bug.
  const auto alike = may_be_known || may_shrink()
                         ? findings_.end()
                         : std::ranges::find_if(findings_, is_alike, &Finding::way);
  const std::size_t position = alike != findings_.end()
                                   ? alike - findings_.begin()
                                   : file(reduce(checker_, confirmed, keep_going));
  Finding& finding = findings_[position];
  if (by_way_.try_emplace(way, position).second && !finding.is_known) {
    finding.other_calls.insert(way.call);
    if (finding.count > 0) save(finding);
  }
  return position;
}

std::optional<std::size_t> FindingBook::file_unconfirmed(const Sighting& sighting,
                                                         const AnyCase& example) {
  const Failure& located = sighting.located;
  const Way way = way_of(located, example);
  if (const auto position = position_of(intermittent(way))) return position;

  const auto is_it = [&](const CaseRun& case_run) {
    const auto& failure = case_run.grade.failure;
    if (!failure || failure->symptom != way.symptom) return false;
    const Way other = way_of(*failure, case_run.test);
    const bool is_elsewhere =
        other.call != way.call && !kind_of(case_run.test).shrinks_to_other_calls();
    return !position_of(other) && (!is_elsewhere || find_fault(case_run.actual));
  };
  const bool may_be_known = has_known(&Way::is_intermittent);
  const bool may_search = searches_++ < kMostSearches;
  auto found = find_recurrence(checker_, example, way.symptom, sighting.history, is_it, [&] {
    return may_be_known ? !was_interrupted() : may_search && may_shrink();
  });
  if (!found && way.symptom == Symptom::Hang) {
    stalled_call_ = way.call;
    return std::nullopt;
  }
  if (found && found->sequence.is_alone()) {
    return file_confirmed(at_first_failure(checker_, found->case_run));
  }
  Finding finding{.case_run = {.test = example},
                  .failure = located,
                  .way = way,
                  .caveat = Caveat::NotSeenAgain};
  if (found) {
    finding = finding_of(std::move(found->case_run));
    finding.caveat = found->chance ? Caveat::Intermittent : Caveat::NeedsEarlierCases;
    finding.sequence = std::move(found->sequence);
    finding.chance = found->chance;
    finding.way.call = find_culprit(finding.sequence, finding.way.call).value_or(finding.way.call);
  } else if (!may_search) {
    const auto alike = std::ranges::find_if(findings_, [&](const Finding& other) {
      return !other.is_known && other.way.is_intermittent && other.way.symptom == way.symptom;
    });
    if (alike != findings_.end()) return alike - findings_.begin();
  }
  finding.way = intermittent(finding.way);
  const std::size_t position = file(std::move(finding));
  if (by_way_.try_emplace(intermittent(way), position).second && !findings_[position].is_known) {
    findings_[position].other_calls.insert(way.call);
  }
  return position;
}

void FindingBook::add(const Sighting& sighting) {
  // A failure that `locate` has named needs no case to give its way.
  if (const auto position = position_of(way_of(sighting.located, {}))) {
    return count_under(*position, sighting.count, sighting.origin);
  }
  std::optional<Untimed> untimed;
  if (has_known([](const Way&) { return true; })) untimed.emplace();
  AnyCase example = sighting.example();
  if (kind_of(example).is_slow()) {
    // The run has failed already, and each new cause could take a minute more.
    if (!may_shrink() && new_findings_ > 0) return void(untraced_ += sighting.count);
    untimed.emplace();
  }
  kind_of(example).cut_to(sighting.located, example);

  std::optional<std::size_t> position;
  if (const auto alone = confirm(checker_, example)) {
    position = file_confirmed(at_first_failure(checker_, *alone));
  } else if (must_end()) {
    position = file({.case_run = {.test = example},
                     .failure = sighting.located,
                     .way = way_of(sighting.located, example),
                     .caveat = Caveat::NotShrunk});
  } else {
    position = file_unconfirmed(sighting, example);
  }
  if (position) count_under(*position, sighting.count, sighting.origin);
}

void FindingBook::count_under(std::size_t position, std::uint64_t count,
                              const std::optional<Origin>& origin) {
  Finding& finding = findings_[position];
  if (finding.count == 0 && !finding.is_known) save(finding);
  finding.count += count;
  if (origin && finding.origins.size() < kMostOrigins &&
      !std::ranges::contains(finding.origins, *origin)) {
    finding.origins.push_back(*origin);
  }
}

void FindingBook::add_as_it_is(Finding finding, const std::optional<Origin>& origin) {
  finding.signature = signature_of(finding.way, finding.case_run.test) +
                      (finding.is_regression ? "-regression" : "");
  if (finding.is_regression) {
    const auto same = std::ranges::find(findings_, finding.signature, &Finding::signature);
    if (same != findings_.end()) return count_under(same - findings_.begin(), 1, origin);
  } else if (finding.way.symptom != Symptom::MissedExpect) {
    return count_under(file(std::move(finding)), 1, origin);
  }
  // A known miss covers only the same miss of the same `expect`.
  for (auto [entry, end] = known_misses_.equal_range(finding.signature); entry != end; ++entry) {
    const Finding& known = findings_[entry->second];
    if (known.failure.field == finding.failure.field &&
        known.case_run.expected == finding.case_run.expected) {
      return count_under(entry->second, 1, origin);
    }
  }
  findings_.push_back(std::move(finding));
  ++new_findings_;
  count_under(findings_.size() - 1, 1, origin);
}

// The file is written beside its place and renamed, so that no reader or crash sees half of it.
void FindingBook::write(const std::string& name, const std::string& text) const {
  if (!folder_) return;
  const std::filesystem::path file = *folder_ / name;
  const std::filesystem::path draft = *folder_ / fmt::format(".{}.{}", name, getpid());
  std::ofstream stream(draft);
  stream << text;
  stream.close();
  std::error_code error;
  if (stream) std::filesystem::rename(draft, file, error);
  if (!stream || error) {
    std::filesystem::remove(draft, error);
    constexpr std::size_t kMostShown = 4096;
    throw CannotRun(fmt::format("cannot write {}, which would have held {}", file.string(),
                                text.substr(0, kMostShown)));
  }
}

// A regression is in the baseline already. Saving it as a finding could only hide the next one.
void FindingBook::save(Finding& finding) const {
  if (!folder_ || finding.is_regression) return;
  finding.file = *folder_ / (finding.signature + ".json");
  write(finding.file.filename(), dump(to_saved_case(finding)) + '\n');
  if (const auto program = reproducer_of(finding); program && !program->extension.empty()) {
    finding.reproducer = std::filesystem::path(finding.file).replace_extension(program->extension);
    write(finding.reproducer.filename(), program->text);
  }
}

}  // namespace layoutcheck
