#include "fuzz/run/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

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
  if (failure.symptom == Symptom::MissedExpect) {
    Digester hash;
    for (const char letter : to_json(test)) hash.add(static_cast<unsigned char>(letter));
    signature += fmt::format("-{:08x}", std::to_underlying(hash.digest()) >> 32U);
  }
  return signature;
}

std::optional<Symptom> saved_symptom(const SavedCase& saved) {
  // The first in the name, since a reason such as `stride-overflow` may follow it.
  const auto place = [&](Symptom symptom) { return saved.name.find(fmt::format("-{}", symptom)); };
  const Symptom first = std::ranges::min(kAll<Symptom>, {}, place);
  return place(first) == std::string::npos ? std::nullopt : std::optional(first);
}

SavedCase to_saved_case(const Finding& finding) {
  SavedCase saved = to_saved_case(finding.case_run.test);
  saved.name = finding.signature;
  saved.passes_with = finding.needs.passes_with;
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
