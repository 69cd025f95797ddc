#include "fuzz/run/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

std::string place_of(const Origin& origin) {
  return origin.line > 0 ? fmt::format("{}:{}", origin.file, origin.line) : origin.file;
}

Way intermittent(Way way) {
  way.is_intermittent = true;
  way.is_row_major = false;
  return way;
}

Way way_of(const Failure& failure, const AnyCase& test) {
  const Way way{std::string(failure.call.empty() ? kind_of(test).cause(test) : failure.call),
                failure.symptom, failure.reason, failure.is_row_major};
  return failure.is_intermittent ? intermittent(way) : way;
}

Way way_of(const SavedFailure& failure) {
  return {failure.calls.front(), failure.symptom, failure.reason, failure.is_row_major,
          failure.is_intermittent};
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
  SavedCase saved{.test = finding.case_run.test, .name = finding.signature};
  const Way& way = finding.way;
  saved.failure = {way.symptom, way.reason, {way.call}, way.is_row_major, way.is_intermittent};
  std::ranges::remove_copy(finding.other_calls, std::back_inserter(saved.failure->calls), way.call);
  if (finding.failure.field != name_of(Field::Verdict)) {
    saved.failure->field = finding.failure.field;
  }
  saved.sequence = finding.sequence;
  if (finding.caveat) saved.note = name_of(*finding.caveat);
  saved.expect = finding.failure.symptom == Symptom::MissedExpect
                     ? finding.case_run.expected
                     : kind_of(saved.test).expect_of(finding.case_run, finding.failure);
  return saved;
}

}  // namespace layoutcheck
