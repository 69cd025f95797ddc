#include "fuzz/run/expect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "fuzz/grade/mismatch.h"
#include "fuzz/kinds/kind.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

// A person writes 0.1 for the float32 that is nearest to it.
void round_to_dtype(Outcome& expect, ScalarType dtype) {
  if (!has_values(dtype)) return;
  const auto rounded = [&](double number) {
    return with_value_type(dtype, [&]<class T>(T) {
      if constexpr (FloatValue<T>) return convert<double>(convert<T>(number));
      return number;
    });
  };
  if (expect.elements) std::ranges::transform(*expect.elements, expect.elements->begin(), rounded);
  if (auto& range = expect.range) {
    range = {std::min(range->min, rounded(range->min)), std::max(range->max, rounded(range->max))};
  }
}

// Leaves the fields that describe the tensor which a case makes.
FieldSet of_tensor(FieldSet fields) {
  for (const Field field : {Field::Step, Field::Reason, Field::Overflow, Field::EarlierDigests}) {
    fields.remove(field);
  }
  return fields;
}

Verdict implied_verdict(const Outcome& expect, Verdict otherwise) {
  if (!of_tensor(fields_in(expect)).empty()) return Verdict::Accept;
  return expect.step || expect.reason ? Verdict::Reject : otherwise;
}

// A finding with no `failure` has its symptom in its name. One of these fields showed it.
FieldSet fields_named_by(std::string_view signature) {
  FieldSet fields;
  const auto add = [&](Symptom symptom, std::initializer_list<Field> showing) {
    if (!signature.contains(fmt::format("-{}", symptom))) return;
    for (const Field field : showing) fields.add(field);
  };
  add(Symptom::WrongShape, {Field::Sizes, Field::Numel, Field::Nbytes});
  add(Symptom::WrongLayout, {Field::DimOrder, Field::Strides, Field::StorageOffset});
  add(Symptom::WrongDtype, {Field::Dtype});
  add(Symptom::WrongDevice, {Field::Device});
  add(Symptom::WrongElements, {Field::Digest, Field::EarlierDigests, Field::Elements});
  add(Symptom::WrongRange, {Field::Range});
  return fields;
}

// A finding is saved with the whole outcome that the reference gave, which few targets give. It is
// mended only if the field that showed it is right.
FieldSet fields_asked_in_vain(const SavedCase& saved, FieldSet given) {
  const Outcome& expect = saved.expect.value();
  const bool is_whole =
      expect.verdict && (expect.reason || (expect.sizes && expect.strides && expect.numel));
  if (!is_whole) return fields_in(expect) - given;
  FieldSet showing;
  if (!saved.failure) {
    showing = fields_named_by(saved.name);
  } else if (const auto field = from_name<Field>(saved.failure->field)) {
    showing.add(*field);
  }
  showing = showing & fields_in(expect);
  return (showing & given).empty() ? showing : FieldSet();
}

std::optional<std::string_view> find_miss(const Outcome& outcome, const Outcome& expect,
                                          bool is_outside) {
  if (expect.overflow && *expect.overflow != outcome.overflow.value_or(false)) return "overflow";
  if (const auto mismatch = find_mismatch(outcome, expect, {.reasons = !is_outside})) {
    return mismatch->field;
  }
  if (expect.step && outcome.verdict == Verdict::Accept) return "step";
  if (expect.elements && outcome.elements && *expect.elements != *outcome.elements) {
    return "elements";
  }
  if (!outcome.earlier_digests.empty() &&
      expect.earlier_digests.size() > outcome.earlier_digests.size()) {
    return "earlier_digests";
  }
  if (!expect.call_results.empty() && expect.call_results != outcome.call_results) {
    return "call_results";
  }
  return std::nullopt;
}

}  // namespace

bool needs_elements(const std::optional<Outcome>& expect, bool is_outside) {
  return expect && (expect->elements || (!is_outside && (expect->digest || expect->range)));
}

void hold_to_expect(CaseRun& case_run, const SavedCase& saved, bool is_outside) {
  const Grade& grade = case_run.grade;
  if (!saved.expect || grade.failure || grade.excuse || !is_answer(case_run.actual)) return;
  const Outcome& expect = *saved.expect;
  Outcome outcome = case_run.actual;
  is_outside = is_outside || !kind_of(case_run.test).add_implied_fields(case_run.test, outcome);
  Outcome wanted = expect;
  if (!wanted.verdict) wanted.verdict = implied_verdict(expect, outcome.verdict.value());
  if (outcome.dtype) round_to_dtype(wanted, *outcome.dtype);

  if (const auto field = find_miss(outcome, wanted, is_outside)) {
    case_run.grade.failure = {Symptom::MissedExpect, {}, *field};
    case_run.actual = std::move(outcome);
    case_run.expected = expect;
    return;
  }
  const auto is_inexact = [](double number) { return std::abs(number) >= 0x1p53; };
  if (expect.elements && !is_floating(outcome.dtype.value_or(ScalarType::Float)) &&
      std::ranges::any_of(*expect.elements, is_inexact)) {
    throw InputError(
        R"(expect: integers from 2^53 up cannot be compared as "elements": give a "digest")");
  }
  FieldSet given = fields_in(outcome);
  if (is_outside) given.remove(Field::Reason);  // It is in the target's own words.
  case_run.grade.expect_left_out = fields_in(expect) - given;
  case_run.grade.asked_in_vain = fields_asked_in_vain(saved, fields_in(outcome));
  if (case_run.grade.checked) case_run.grade.compared |= fields_in(expect) & given;
  // An outside target may leave a field out, but none could describe a tensor that was not made.
  const bool has_no_tensor = outcome.verdict == Verdict::Reject || case_run.grade.call_status;
  const FieldSet& left_out = case_run.grade.expect_left_out;
  const FieldSet lacking = !is_outside     ? left_out
                           : has_no_tensor ? of_tensor(left_out)
                                           : FieldSet();
  if (!lacking.empty()) {
    const Field field = lacking.list().front();
    throw InputError(
        fmt::format(R"(expect: "{}" cannot be compared, as {})", field,
                    outcome.verdict == Verdict::Reject && field != Field::EarlierDigests
                        ? "a rejection has none"
                    : case_run.grade.call_status     ? "an operator call has none"
                    : case_run.data == DataUse::None ? "the case is larger than --max-bytes"
                                                     : "this op or dtype gives none"));
  }
}

}  // namespace layoutcheck
