#include "fuzz/run/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

Way intermittent(Way way) {
  way.is_intermittent = true;
  way.is_row_major = false;
  return way;
}

Way way_of(const Failure& failure, const AnyCase& test) {
  const auto* const call = std::get_if<OperatorCall>(&test);
  const Way way{std::string(!failure.call.empty() ? failure.call
                            : call != nullptr     ? std::string_view(call->name)
                                                  : std::get<Case>(test).last_call()),
                failure.symptom, failure.reason, failure.is_row_major};
  return failure.is_intermittent ? intermittent(way) : way;
}

Way way_of(const SavedFailure& failure) {
  return {failure.calls.front(), failure.symptom, failure.reason, failure.is_row_major,
          failure.is_intermittent};
}

bool is_intermittent(const SavedCase& saved) {
  // Formats 1 and 2 say so only in the note.
  return saved.failure ? saved.failure->is_intermittent
                       : saved.note == name_of(Caveat::NeedsEarlierCases);
}

Finding finding_of(CaseRun case_run) {
  const Failure failure = case_run.grade.failure.value();
  Way way = way_of(failure, case_run.test);
  return {.case_run = std::move(case_run), .failure = failure, .way = std::move(way)};
}

std::string signature_of(const Way& way, const AnyCase& test) {
  std::string signature = way.call;
  if (const std::size_t colons = signature.find("::"); colons != std::string::npos) {
    signature.replace(colons, 2, ".");
  }
  signature += fmt::format("-{}", way.symptom);
  if (way.reason) signature += fmt::format("-{}", *way.reason);
  if (way.is_row_major) signature += "-row-major";
  if (way.is_intermittent) signature += "-intermittent";
  if (way.symptom == Symptom::MissedExpect) {
    Digester hash;
    for (const char letter : dump(test)) hash.add(static_cast<unsigned char>(letter));
    signature += fmt::format("-{:08x}", std::to_underlying(hash.digest()) >> 32U);
  }
  return signature;
}

SavedCase to_saved_case(const Finding& finding) {
  SavedCase saved = to_saved_case(finding.case_run.test);
  saved.name = finding.signature;
  const Way& way = finding.way;
  saved.failure = {way.symptom, way.reason, {way.call}, way.is_row_major, way.is_intermittent};
  std::ranges::remove_copy(finding.other_calls, std::back_inserter(saved.failure->calls), way.call);
  saved.sequence = finding.sequence;
  if (finding.caveat) saved.note = name_of(*finding.caveat);
  if (finding.failure.symptom == Symptom::MissedExpect) {
    saved.expect = finding.case_run.expected;
    return saved;
  }
  if (saved.call) return saved;  // A call is always compared with its own control.
  // A refusal would be right too, so the case has no one outcome to expect.
  if (finding.case_run.grade.difference == Difference::BeyondPyTorch) return saved;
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

}  // namespace layoutcheck
