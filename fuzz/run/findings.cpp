#include "fuzz/run/findings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "fuzz/protocol/stop.h"
#include "fuzz/run/expect.h"
#include "fuzz/run/reduce.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kMostOrigins = 20;
// Looking for a second bug under a signature may take this long, and a fifth of the run besides.
constexpr auto kSamplingTime = std::chrono::seconds(10);

// A case's rank, and what it lacks of what the known case needs.
Trigger sample_key(const Trigger& of_case, const Finding& known) {
  const Trigger needed = trigger_of(known.case_run.tensor_case());
  Trigger key = known.needs.unmet_by(of_case);
  key.rank = of_case.rank;
  key.has_layout = needed.has_layout && !of_case.has_layout;
  key.has_size1_stride = needed.has_size1_stride && !of_case.has_size1_stride;
  key.has_large_number = needed.has_large_number && !of_case.has_large_number;
  return key;
}

// Whether `known` covers a finding with its signature.
bool covers(const Finding& known, const Finding& other) {
  const auto needs_earlier = [](const Finding& finding) {
    return finding.caveat == Caveat::NeedsEarlierCases;
  };
  if (other.case_run.call() != nullptr || other.caveat == Caveat::NotShrunk) return true;
  if (needs_earlier(known) || needs_earlier(other)) {
    return needs_earlier(other) && (needs_earlier(known) || !known.is_known);
  }
  const Case& test = other.case_run.tensor_case();
  return known.caveat || (known.needs.are_met_by(trigger_of(test)) &&
                          shows_same_bug(known.case_run.tensor_case(), test));
}

// Written beside its place and renamed, so that no reader or crash ever leaves half a file.
void write_file(const std::filesystem::path& file, const std::string& text) {
  const std::filesystem::path draft =
      file.parent_path() / fmt::format(".{}.{}", file.filename().string(), getpid());
  std::ofstream stream(draft);
  stream << text;
  stream.close();
  std::error_code error;
  if (stream) std::filesystem::rename(draft, file, error);
  if (!stream || error) {
    std::filesystem::remove(draft, error);
    throw CannotRun(fmt::format("cannot write {}, which would have held {}", file.string(), text));
  }
}

}  // namespace

FindingBook::FindingBook(Checker& checker, std::optional<std::filesystem::path> folder,
                         Reproducer reproducer)
    : checker_(checker), folder_(std::move(folder)), reproducer_(std::move(reproducer)) {
  if (!folder_) return;
  std::error_code error;
  std::filesystem::create_directories(*folder_, error);
  if (error) {
    throw CannotRun(
        fmt::format("cannot make the folder {}: {}", folder_->string(), error.message()));
  }
}

FindingBook::Way* FindingBook::find_way(const Failure& located) {
  const auto way = std::ranges::find_if(
      ways_, [&](const Way& other) { return other.failure.same_way_as(located); });
  return way == ways_.end() ? nullptr : &*way;
}

std::optional<std::size_t> FindingBook::find_same_bug(const Finding& reduced) const {
  for (auto [entry, end] = by_signature_.equal_range(reduced.signature); entry != end; ++entry) {
    if (!tells_bugs_apart() || covers(findings_[entry->second], reduced)) return entry->second;
  }
  return std::nullopt;
}

// A second bug with one signature gets a number, so that each has a file of its own.
std::size_t FindingBook::append(Finding finding) {
  const auto alike = by_signature_.equal_range(finding.signature);
  std::string name = finding.signature;
  // Not that of a known finding either: its file must not be overwritten when it is fixed.
  const auto is_taken = [&] {
    return (!finding.is_known && known_names_.contains(name)) ||
           std::any_of(alike.first, alike.second, [&](const auto& entry) {
             return findings_[entry.second].signature == name;
           });
  };
  for (int number = 2; finding.failure.symptom != Symptom::MissedExpect && is_taken(); ++number) {
    name = fmt::format("{}-{}", finding.signature, number);
  }
  by_signature_.emplace(std::exchange(finding.signature, name), findings_.size());
  if (!finding.is_known) ++new_findings_;
  has_known_ |= finding.is_known;
  findings_.push_back(std::move(finding));
  return findings_.size() - 1;
}

std::size_t FindingBook::file(Finding reduced) {
  if (const auto position = find_same_bug(reduced)) return *position;
  if (tells_bugs_apart()) reduced.needs = needs_of(checker_, reduced);
  // A new finding gives way to a simpler case of its bug.
  for (auto [entry, end] = by_signature_.equal_range(reduced.signature); entry != end; ++entry) {
    Finding& earlier = findings_[entry->second];
    if (earlier.is_known || !covers(reduced, earlier)) continue;
    earlier.case_run = std::move(reduced.case_run);
    earlier.failure = reduced.failure;
    earlier.caveat = reduced.caveat;
    earlier.needs = std::move(reduced.needs);
    save(earlier);
    return entry->second;
  }
  return append(std::move(reduced));
}

std::size_t FindingBook::file_sample(Way& way, const Failure& located,
                                     const std::function<AnyCase()>& make_example,
                                     std::uint64_t count) {
  const Needs needs = findings_[way.first_finding].needs;
  const Trigger key = sample_key(located.trigger, findings_[way.first_finding]);
  if (const auto seen = way.sampled.find(key); seen != way.sampled.end()) return seen->second;
  // A case that lacks something is the likeliest to be another bug, so half the time is kept for
  // those.
  const auto start = Clock::now();
  const int share = key == Trigger{.rank = key.rank} ? 2 : 1;
  if (!may_shrink() || share * sampling_time_ > kSamplingTime + ((start - started_) / 5)) {
    way.unsampled[key] += count;
    return way.first_finding;
  }
  // Shrinking must not slip into the known bug.
  const Reduction reduction{
      [&](const AnyCase& test) {
        const Trigger trigger = trigger_of(std::get<Case>(test));
        return !(key.has_size1_stride && trigger.has_size1_stride) &&
               (needs.are_met_by(located.trigger) || !needs.are_met_by(trigger));
      },
      [&](const Finding& reduced) { return find_same_bug(reduced).has_value(); }};
  const std::size_t position = file(reduce(checker_, make_example(), located, reduction));
  sampling_time_ += Clock::now() - start;
  way.unsampled.erase(key);
  return way.sampled[key] = position;
}

// Only the way in which it fails alone is remembered. If it first failed in another, the next call
// that does so may be another bug, and gets its own run.
std::optional<std::size_t> FindingBook::file_call(const AnyCase& example) {
  Reduction reduction;
  reduction.is_repeat = [&](const Finding& reduced) {
    return find_way(reduced.failure) != nullptr;
  };
  auto reduced = reduce_call(checker_, example, reduction);
  if (!reduced) return std::nullopt;
  const Failure alone = reduced->failure;
  if (const Way* const way = find_way(alone)) return way->first_finding;
  return ways_.emplace_back(alone, file(std::move(*reduced))).first_finding;
}

std::optional<std::size_t> FindingBook::file_under(const Failure& located,
                                                   const std::function<AnyCase()>& make_example,
                                                   std::uint64_t count) {
  if (Way* const way = find_way(located)) {
    const bool is_sampled =
        tells_bugs_apart() && findings_[way->first_finding].case_run.call() == nullptr;
    return is_sampled ? file_sample(*way, located, make_example, count) : way->first_finding;
  }
  const AnyCase example = make_example();
  if (std::holds_alternative<OperatorCall>(example)) return file_call(example);
  // With no time left to shrink it, another call is not enough to make it another bug.
  for (std::size_t position = 0; position < findings_.size() && !may_shrink(); ++position) {
    const Finding& alike = findings_[position];
    if (alike.failure.symptom != located.symptom || alike.failure.reason != located.reason ||
        alike.case_run.call() != nullptr) {
      continue;
    }
    ways_.push_back({located, position, {}, {{located.trigger, count}}});
    return position;
  }
  Reduction reduction;
  reduction.is_repeat = [&](const Finding& reduced) { return find_same_bug(reduced).has_value(); };
  const std::size_t position = file(reduce(checker_, example, located, reduction));
  Way& way = ways_.emplace_back(located, position);
  way.sampled[sample_key(located.trigger, findings_[position])] = position;
  return position;
}

KnownState FindingBook::add_known(const SavedCase& saved) {
  known_names_.insert(saved.name);
  Finding known{.signature = saved.name, .case_run = {.test = saved.any()}, .is_known = true};
  if (saved.note == name_of(Caveat::NeedsEarlierCases) && !saved.call) {
    // Running it would show nothing. Its name may end in a number.
    if (const std::size_t last = known.signature.find_last_not_of("0123456789");
        last != std::string::npos && known.signature[last] == '-') {
      known.signature.resize(last);
    }
    known.caveat = Caveat::NeedsEarlierCases;
    append(std::move(known));
    return KnownState::Unchecked;
  }
  CaseRun& case_run = known.case_run = checker_.check_one(saved.any());
  const auto symptom = saved_symptom(saved);
  // Some crashes show only in a new process.
  if (!case_run.grade.failure && symptom == Symptom::Crash) {
    case_run = check_alone(checker_, saved.any());
  }
  // Every other finding has an `expect` too, which is only what the rules gave at the time.
  const bool was_found = symptom && symptom != Symptom::MissedExpect;
  if (!case_run.grade.failure && saved.expect && !was_found) {
    case_run = checker_.check_one(saved.any(), needs_elements(saved.expect, checker_.is_outside()));
    hold_to_expect(case_run, *saved.expect, checker_.is_outside());
  }
  if (!case_run.grade.failure) {
    return case_run.grade.checked ? KnownState::Fixed : KnownState::Unchecked;
  }

  const bool misses_expect = case_run.grade.failure->symptom == Symptom::MissedExpect;
  known.failure = misses_expect ? *case_run.grade.failure : locate(checker_, case_run);
  known.signature = signature_of(known.failure, case_run.test);
  if (saved.call && !misses_expect) {
    // A call's signature does not change as it shrinks, and a baseline may hold hundreds.
    const std::size_t position = find_same_bug(known).value_or(findings_.size());
    ways_.push_back({known.failure, position});
    // Whether a write out of bounds crashes depends on the heap, so the call may now fail in
    // another way while other calls still fail as it did.
    if (was_found && symptom != known.failure.symptom) {
      ways_.push_back({{.symptom = *symptom, .call = known.failure.call}, position});
    }
  } else if (!misses_expect) {
    Reduction reduction;
    reduction.is_repeat = [](const Finding&) { return true; };
    Finding again = reduce(checker_, saved.any(), known.failure, reduction);
    // A case that was as small as it could be, and now shrinks to another bug, stays as it was.
    const bool was_smallest =
        saved.name.starts_with(known.signature) && saved.note != name_of(Caveat::NotShrunk);
    if (!was_smallest || (!again.caveat && covers(known, again))) known = std::move(again);
    known.is_known = true;
    known.needs = saved.passes_with.empty() ? needs_of(checker_, known) : Needs{saved.passes_with};
  }
  has_known_ = true;
  if (misses_expect || !find_same_bug(known)) append(std::move(known));
  return KnownState::Fails;
}

void FindingBook::count_under(std::size_t position, std::uint64_t count,
                              const std::optional<Origin>& origin) {
  Finding& finding = findings_[position];
  if (finding.count == 0 && !finding.is_known) save(finding);
  finding.count += count;
  if (origin && finding.origins.size() < kMostOrigins) finding.origins.push_back(*origin);
}

std::uint64_t FindingBook::add(const Failure& located, const std::function<AnyCase()>& example,
                               std::uint64_t count, const std::optional<Origin>& origin) {
  const auto position = file_under(located, example, count);
  if (!position) return 0;
  const std::uint64_t confirmed = find_way(located) != nullptr ? count : 1;
  count_under(*position, confirmed, origin);
  return confirmed;
}

void FindingBook::add_as_it_is(const CaseRun& case_run, const Failure& failure,
                               const std::optional<Origin>& origin) {
  const std::string signature = signature_of(failure, case_run.test);
  // The known ones come first. A known miss covers only the same miss of the same `expect`.
  for (auto [entry, end] = by_signature_.equal_range(signature);
       entry != end && findings_[entry->second].is_known; ++entry) {
    const Finding& known = findings_[entry->second];
    if (failure.symptom == Symptom::MissedExpect && known.failure.field == failure.field &&
        known.case_run.expected == case_run.expected) {
      return count_under(entry->second, 1, origin);
    }
  }
  count_under(append({.signature = signature, .case_run = case_run, .failure = failure}), 1,
              origin);
}

std::uint64_t FindingBook::taken_on_trust() const {
  std::uint64_t cases = 0;
  for (const Way& way : ways_) {
    if (!findings_[way.first_finding].is_known) continue;
    for (const auto& [key, count] : way.unsampled) cases += count;
  }
  return cases;
}

void FindingBook::save(Finding& finding) const {
  if (!folder_) return;
  finding.file = *folder_ / (finding.signature + ".json");
  write_file(finding.file, to_json(to_saved_case(finding)) + '\n');
  if (const auto program = reproducer_ ? reproducer_(finding) : std::nullopt) {
    finding.reproducer = std::filesystem::path(finding.file).replace_extension(program->extension);
    write_file(finding.reproducer, program->text);
  }
}

}  // namespace layoutcheck
