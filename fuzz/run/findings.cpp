#include "fuzz/run/findings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "fuzz/protocol/stop.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kMostOrigins = 20;
// Only a target that hangs, or is very slow to restart, comes near this.
constexpr auto kLongestShrink = std::chrono::seconds(60);

AnyCase smallest_like(Checker& checker, AnyCase example, const Failure& failure) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestShrink;
  // The call may change: that is how one bug behind many ops becomes one finding.
  const auto still_fails = [&](const AnyCase& candidate) {
    const auto found = checker.check_one(candidate).grade.failure;
    return found && found->symptom == failure.symptom && found->reason == failure.reason &&
           (found->call.empty() || found->call == failure.call);
  };
  return checker.shrink(std::move(example), still_fails, [&] {
    return !was_interrupted() && std::chrono::steady_clock::now() < deadline;
  });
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

std::string signature_of(const Failure& failure, const AnyCase& test) {
  const auto* const call = std::get_if<OperatorCall>(&test);
  std::string signature(call != nullptr        ? call->name
                        : failure.call.empty() ? std::get<Case>(test).last_call()
                                               : failure.call);
  if (const std::size_t colons = signature.find("::"); colons != std::string::npos) {
    signature.replace(colons, 2, ".");
  }
  signature += fmt::format("-{}", failure.symptom);
  if (failure.reason) signature += fmt::format("-{}", *failure.reason);
  return signature;
}

SavedCase to_saved_case(const Finding& finding) {
  SavedCase saved = to_saved_case(finding.case_run.test);
  saved.name = finding.signature;
  if (saved.call) return saved;  // A call is always compared with its own control.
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

std::optional<std::size_t> FindingBook::file_under(const Failure& located,
                                                   const std::function<AnyCase()>& make_example) {
  for (const auto& [failure, position] : filed_) {
    if (failure.same_way_as(located)) return position;
  }
  AnyCase example = make_example();
  auto* const tensor_case = std::get_if<Case>(&example);
  // With no time left to shrink it, another call is not enough to make it another bug.
  for (const auto& [failure, position] : filed_) {
    const bool is_alike = failure.symptom == located.symptom && failure.reason == located.reason;
    if (is_alike && tensor_case != nullptr && was_interrupted()) return position;
  }
  // An earlier call may have damaged the target's memory, or the result may not be repeatable.
  const auto fails_alone = [&](const AnyCase& test) {
    return std::ranges::all_of(std::views::iota(0, 2), [&](int) {
      checker_.restart();
      const auto again = checker_.check_one(test).grade.failure;
      return again && again->same_way_as(located);
    });
  };
  if (tensor_case != nullptr) {
    tensor_case->then.resize(located.steps);
  } else if (!fails_alone(example)) {
    return std::nullopt;
  }
  AnyCase smallest = smallest_like(checker_, example, located);
  if (tensor_case == nullptr && !fails_alone(smallest)) smallest = example;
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

bool FindingBook::add_known(const AnyCase& test) {
  const CaseRun case_run = checker_.check_one(test);
  if (!case_run.grade.failure) return case_run.call() != nullptr && !case_run.grade.checked;
  const Failure located = locate(checker_, case_run);
  // A call's signature does not change as it shrinks, and a baseline may hold hundreds.
  if (case_run.call() != nullptr &&
      std::ranges::count(findings_, signature_of(located, test), &Finding::signature) == 0) {
    filed_.emplace_back(located, findings_.size());
    findings_.push_back(
        {.signature = signature_of(located, test), .case_run = case_run, .failure = located});
  }
  if (const auto position = file_under(located, [&] { return test; })) {
    findings_[*position].is_known = true;
  }
  return true;
}

bool FindingBook::add(const Failure& located, const std::function<AnyCase()>& example,
                      std::uint64_t count, const std::optional<Origin>& origin) {
  const auto position = file_under(located, example);
  if (!position) return false;
  Finding& finding = findings_[*position];
  if (finding.count == 0 && !finding.is_known) save(finding);
  finding.count += count;
  if (origin && finding.origins.size() < kMostOrigins) finding.origins.push_back(*origin);
  return true;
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
