#include "fuzz/run/findings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "fuzz/protocol/stop.h"
#include "fuzz/shrink/shrink.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kMostOrigins = 20;
// Only a target that hangs, or is very slow to restart, comes near this.
constexpr auto kLongestShrink = std::chrono::seconds(60);

Case smallest_like(Checker& checker, Case example, const Failure& failure) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestShrink;
  // The call may change: that is how one bug behind many ops becomes one finding.
  const auto still_fails = [&](const Case& candidate) {
    const auto found = checker.check_one(candidate).grade.failure;
    return found && found->symptom == failure.symptom && found->reason == failure.reason &&
           (found->call.empty() || found->call == failure.call);
  };
  return shrink(std::move(example), still_fails,
                [&] { return !was_interrupted() && std::chrono::steady_clock::now() < deadline; });
}

}  // namespace

std::string signature_of(const Failure& failure, const Case& test) {
  std::string signature =
      fmt::format("{}-{}", failure.call.empty() ? test.last_call() : failure.call, failure.symptom);
  if (failure.reason) signature += fmt::format("-{}", *failure.reason);
  return signature;
}

SavedCase to_saved_case(const Finding& finding) {
  SavedCase saved{.test = finding.case_run.test, .name = finding.signature};
  // A round trip's expectation is about the trip, and not the case.
  const bool is_about_case =
      finding.failure.call.empty() || finding.failure.call == saved.test.last_call();
  Outcome expect = finding.case_run.expected;
  if (!is_about_case || expect.verdict >= Verdict::Unsupported || expect == Outcome{}) return saved;
  expect.message.clear();
  expect.elements.reset();
  if (finding.failure.symptom == Symptom::Overflow) expect.overflow = false;
  saved.expect = std::move(expect);
  return saved;
}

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

std::size_t FindingBook::file_under(const Failure& located, Case example) {
  for (const auto& [failure, position] : filed_) {
    if (failure.same_way_as(located)) return position;
  }
  // With no time left to shrink it, another call is not enough to make it another bug.
  for (const auto& [failure, position] : filed_) {
    const bool is_alike = failure.symptom == located.symptom && failure.reason == located.reason;
    if (is_alike && was_interrupted()) return position;
  }
  example.then.resize(located.steps);
  const Case smallest = smallest_like(checker_, std::move(example), located);
  CaseRun case_run = checker_.check_one(smallest, true);
  if (!case_run.grade.failure) case_run = checker_.check_one(smallest);
  const Failure failure = case_run.grade.failure.value_or(located);
  const std::string signature = signature_of(failure, smallest);
  const std::size_t position =
      std::ranges::find(findings_, signature, &Finding::signature) - findings_.begin();
  if (position == findings_.size()) {
    findings_.push_back(
        {.signature = signature, .case_run = std::move(case_run), .failure = failure});
  }
  filed_.emplace_back(located, position);
  return position;
}

bool FindingBook::add_known(const Case& test) {
  const CaseRun case_run = checker_.check_one(test);
  if (!case_run.grade.failure) return false;
  findings_[file_under(locate(checker_, case_run), test)].is_known = true;
  return true;
}

void FindingBook::add(const Failure& located, Case example, std::uint64_t count,
                      const std::optional<Origin>& origin) {
  Finding& finding = findings_[file_under(located, std::move(example))];
  if (finding.count == 0 && !finding.is_known) save(finding);
  finding.count += count;
  if (origin && finding.origins.size() < kMostOrigins) finding.origins.push_back(*origin);
}

void FindingBook::add_as_it_is(const CaseRun& case_run, const Failure& failure,
                               const std::optional<Origin>& origin) {
  std::string signature = signature_of(failure, case_run.test);
  if (failure.symptom == Symptom::MissedExpect) {  // Each is a test of its own.
    Digester hash;
    for (const char letter : to_json(case_run.test)) hash.add(static_cast<unsigned char>(letter));
    signature += fmt::format("-{:08x}", std::to_underlying(hash.digest()) >> 32U);
  }
  Finding& finding = findings_.emplace_back(
      Finding{.signature = signature, .count = 1, .case_run = case_run, .failure = failure});
  if (origin) finding.origins.push_back(*origin);
  save(finding);
}

std::size_t FindingBook::new_findings() const {
  return std::ranges::count(findings_, false, &Finding::is_known);
}

// Written beside its place and renamed, so that no reader or crash ever leaves half a file.
void FindingBook::save(Finding& finding) const {
  if (!folder_) return;
  const std::filesystem::path file = *folder_ / (finding.signature + ".json");
  const std::filesystem::path draft = *folder_ / fmt::format(".{}.{}", finding.signature, getpid());
  const std::string text = to_json(to_saved_case(finding));
  std::ofstream stream(draft);
  stream << text << '\n';
  stream.close();
  std::error_code error;
  if (stream) std::filesystem::rename(draft, file, error);
  if (!stream || error) {
    std::filesystem::remove(draft, error);
    throw CannotRun(fmt::format("cannot write {}, which would have held {}", file.string(), text));
  }
  finding.file = file;
}

}  // namespace layoutcheck
