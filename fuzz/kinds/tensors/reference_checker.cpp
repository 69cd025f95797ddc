#include "fuzz/kinds/tensors/reference_checker.h"

#include <algorithm>

#include "fuzz/grade/difference.h"
#include "fuzz/grade/mismatch.h"

namespace layoutcheck {
namespace {

// The grade of a target that did what the rules expect.
Grade grade_of_rules(const Case& test, const RulesTrace& rules, const Outcome& expected,
                     const reference::Trace& pytorch) {
  Grade grade{.checked = true, .hazard = rules.hazard};
  if (const auto divergence = find_divergence(test, rules, expected, pytorch)) {
    grade.difference = divergence->difference;
    if (!grade.difference) grade.failure = {Symptom::UnlistedDifference};
  }
  return grade;
}

// The grade of a target that accepted a call which PyTorch refuses. `extended` is what it should
// give.
Grade grade_extension(const Outcome& actual, Outcome extended) {
  const bool was_followed = extended.verdict.has_value();
  if (!was_followed) extended.verdict = actual.verdict;
  if (const auto failure = find_mismatch(actual, extended, {.reasons = false})) {
    return {.checked = true, .failure = failure, .difference = Difference::BeyondPyTorch};
  }
  // It passes only if something showed that it reads the right elements.
  const bool is_shown = extended.verdict == Verdict::Reject || extended.numel == 0 ||
                        (actual.digest && extended.digest) ||
                        (actual.strides && extended.strides && actual.storage_offset);
  if (!was_followed || !is_shown) return {};
  return {.checked = true, .difference = Difference::BeyondPyTorch};
}

}  // namespace

// Finds a choice that the rules leave open under which the target is right, if there is one.
std::optional<Grade> ReferenceChecker::grade_with_leeway(const CaseRun& case_run, DataUse data,
                                                         const reference::Trace& pytorch) {
  std::vector<Leeway> ways{{}, {.avoids_order_hazards = true}};
  if (case_run.actual.dim_order) ways.push_back({{}, true, *case_run.actual.dim_order});
  Outcome allowed;
  for (const bool lossy : {false, true}) {
    for (Leeway& way : ways) {
      way.accepts_lossy_values = lossy;
      // One past the last step stands for refusing at none.
      for (std::size_t call = case_run.tensor_case().then.size() + 2; call-- > 0;) {
        way.refuses_wrap_at = call;
        const RulesTrace& rules =
            rules_.run(case_run.tensor_case(), pytorch.op, data, way, allowed);
        const bool moves_size1_dims = way.avoids_order_hazards || rules.hazard;
        if (!rules.took_leeway ||
            find_mismatch(case_run.actual, allowed,
                          {.reasons = false, .size1_dims = !moves_size1_dims})) {
          continue;
        }
        if (lossy && rules.met_lossy_values) {
          return Grade{true, {}, rules.hazard, Difference::LossyValues};
        }
        Grade grade = grade_of_rules(case_run.tensor_case(), rules, allowed, pytorch);
        // An order that the target chose for itself explains any strides that follow from it.
        if (grade.failure && way.avoids_order_hazards) {
          grade = {true, {}, rules.hazard, Difference::Size1Stride};
        }
        return grade;
      }
    }
  }
  return std::nullopt;
}

Grade ReferenceChecker::grade_by_rules(CaseRun& case_run, DataUse data) {
  static const Leeway kNoLeeway;
  const reference::Trace& pytorch = pytorch_.run(case_run.tensor_case(), DataUse::None);
  const RulesTrace& rules =
      rules_.run(case_run.tensor_case(), pytorch.op, data, kNoLeeway, case_run.expected);
  Grade grade = grade_of_rules(case_run.tensor_case(), rules, case_run.expected, pytorch);
  const auto failure =
      find_mismatch(case_run.actual, case_run.expected, {.reasons = !is_outside()});
  if (!failure) return grade;
  grade.failure = failure;
  if (!rules.hazard && !rules.met_lossy_values) return grade;
  return grade_with_leeway(case_run, data, pytorch).value_or(grade);
}

Grade ReferenceChecker::grade_by_pytorch(CaseRun& case_run, DataUse data) {
  const Outcome& actual = case_run.actual;
  const reference::Trace& trace = pytorch_.run(case_run.tensor_case(), data, &case_run.expected);
  auto failure = find_mismatch(actual, case_run.expected, {.reasons = false});
  if (!failure) return {.checked = true};

  // A target that gives no step is taken to have refused the last call that it could have.
  const std::size_t calls = case_run.tensor_case().then.size() + 1;
  const auto accepted =
      actual.verdict == Verdict::Accept
          ? calls
          : static_cast<std::size_t>(actual.step.value_or(std::ssize(case_run.tensor_case().then)));
  if (failure->symptom == Symptom::Rejects) {
    const auto negative = std::ranges::find_if(trace.views, [](const reference::View& view) {
      return std::ranges::any_of(view.sizes, [](std::int64_t size) { return size < 0; });
    });
    if (negative != trace.views.end() &&
        (!actual.step || *actual.step == negative - trace.views.begin())) {
      return {.checked = true, .difference = Difference::NegativeSize};
    }
  } else if (failure->symptom == Symptom::Accepts) {
    const Outcome extended = pytorch_.run_extended(case_run.tensor_case(), data, accepted);
    if (extended.step != case_run.expected.step) {
      case_run.expected = extended;
      return grade_extension(actual, extended);
    }
  }
  return {.checked = true, .failure = failure};
}

void ReferenceChecker::grade(CaseRun& case_run) {
  const Outcome& actual = case_run.actual;
  const auto fault = find_fault(actual);
  if (!fault && !is_answer(actual)) {
    case_run.grade = {};
    return case_run.expected.clear();
  }
  const bool gave_data = actual.digest || actual.elements || !actual.earlier_digests.empty();
  DataUse data = gave_data ? case_run.data : DataUse::None;
  if (actual.elements && data == DataUse::Digest) data = DataUse::Elements;
  Grade& grade = case_run.grade;
  grade = case_run.tensor_case().profile == Profile::PyTorch ? grade_by_pytorch(case_run, data)
                                                             : grade_by_rules(case_run, data);
  if (fault) {
    grade = {.checked = true, .failure = fault};
  } else if (actual.overflow == true &&
             (!grade.failure || grade.failure->symptom == Symptom::UnlistedDifference)) {
    grade.checked = true;
    grade.failure = {Symptom::Overflow, {}, "overflow"};
  }
  if (!grade.checked) return;
  grade.moves_data = moves_data(case_run);
  grade.compared = fields_in(actual) & fields_in(case_run.expected);
  if (actual.overflow || !is_outside()) grade.compared.add(Field::Overflow);
  if (is_outside() || case_run.tensor_case().profile == Profile::PyTorch) {
    grade.compared.remove(Field::Reason);
  }
}

void ReferenceChecker::run_and_grade(std::span<CaseRun> case_runs) {
  run_on(*target_, case_runs, &CaseRun::actual);
  for (CaseRun& case_run : case_runs) grade(case_run);
}

}  // namespace layoutcheck
