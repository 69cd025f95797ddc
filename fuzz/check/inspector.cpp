#include "fuzz/check/inspector.h"

#include <fmt/format.h>

#include "fuzz/grade/mismatch.h"
#include "fuzz/run/expect.h"
#include "fuzz/run/sequence.h"
#include "layoutcheck/explain/step_fixes.h"
#include "layoutcheck/explain/tensor_fixes.h"

namespace layoutcheck {
namespace {

// No target can be given such a layout, so none is asked.
CheckResult refuse_misaligned(const PlacedCase& placed, const Case& test) {
  CheckResult result{.origin = placed.origin, .is_misaligned = true};
  result.case_run = {.test = test, .grade = {.checked = true}};
  result.case_run.actual.reject(0, Reason::StrideMismatch);
  result.pytorch = {.verdict = Verdict::Reject, .step = 0};
  result.explanation.cause = placed.saved.spelling.misalignment;
  return result;
}

// Of a layout that is refused. Its fix mends these too, or there is none.
std::vector<std::string> other_faults_for(const ModelTensor& wanted, const Case& test) {
  Layout dense;
  const Dims order = wanted.dim_order.size() == test.sizes.size() ? wanted.dim_order : Dims{};
  if (!resolve_layout({test.sizes, order}, Profile::Aten, checked_strides, dense)) return {};
  return fit_input(dense, test.dtype_or_default(), wanted).problems;
}

}  // namespace

Audience Inspector::audience_of(const SavedCase& saved) const {
  const Api by_profile =
      profile_of(saved.test) == Profile::PyTorch ? Api::PyTorch : Api::ExecuTorch;
  return {settings_.api.value_or(saved.spelling.api.value_or(by_profile)),
          saved.spelling.has_byte_strides,
          model_input_ != nullptr ? &model_input_->tensor() : nullptr, settings_.binding};
}

CheckResult Inspector::inspect(const PlacedCase& placed, const Pasted* pasted) {
  CheckResult result = std::holds_alternative<Case>(placed.saved.test)
                           ? inspect_layout(placed)
                           : CheckResult{.origin = placed.origin,
                                         .case_run = run(placed.saved, placed.saved.test),
                                         .is_explained = false};
  judge(placed.saved, result);
  if (pasted != nullptr) {
    result.read = pasted->read;
    result.fails |= !pasted->error.empty();
    if (!pasted->cause.empty()) result.faults.emplace_back(pasted->cause);
    std::ranges::copy(pasted->warnings, std::back_inserter(result.explanation.warnings));
  }
  return result;
}

void Inspector::judge(const SavedCase& saved, CheckResult& result) {
  CaseRun& case_run = result.case_run;
  const Grade& grade = case_run.grade;
  const std::optional<Outcome>& expect = saved.expect;
  hold_to_expect(case_run, saved, checker_->is_outside());
  for (const Field field : grade.expect_left_out.list()) {
    result.explanation.warnings.push_back(
        fmt::format("the expect's {} was not compared: the target does not give it", field));
  }
  if (grade.failure) {
    result.faults.push_back(first_difference(case_run, *grade.failure));
  } else if (grade.call_status) {
    std::string why = kind_of(case_run.test).shown_outcome(case_run).message;
    if (!why.empty()) result.faults.push_back(std::move(why));
  }
  if (result.fit && !result.fit->doubts.empty()) {
    result.remedy = result.fit->remedy;
  } else if (grade.call_status == CallStatus::Undecided) {
    result.remedy = R"(give the call other "elements", or a wider dtype)";
  } else if (!grade.checked && std::holds_alternative<ProgramCase>(case_run.test)) {
    if (!grade.stage) {
      result.remedy = "give a program that has one right result, and a --target that takes it";
    }
  } else if (!grade.checked && !grade.stage) {
    result.remedy = grade.call_status
                        ? "give a call that PyTorch accepts, and a --target that takes it row-major"
                        : "give a --target that takes the case, and answers with its layout";
  } else if (!grade.expect_left_out.empty()) {
    result.remedy = "have the target give each field of the expect";
  }
  // A refusal fails unless it is expected: the user asked whether this case works.
  const bool expects_refusal =
      expect && (expect->verdict == Verdict::Reject || expect->reason || expect->step);
  result.fails = grade.failure || (case_run.verdict() == Verdict::Reject && !expects_refusal) ||
                 (result.fit && !result.fit->problems.empty()) ||
                 (settings_.strict && (grade.hazard || !result.remedy.empty()));
}

void Inspector::add_detail(const SavedCase& saved, CheckResult& result) {
  if (!result.is_explained) return;
  const Case& test = result.case_run.tensor_case();
  const Audience audience = audience_of(saved);
  if (result.is_misaligned) {
    if (auto fix = fix_for_misalignment(test, audience); fix && suits_model(fix->fixed, audience)) {
      result.explanation.fixes.push_back(std::move(*fix));
    }
    return;
  }
  add_advice(test, audience, result.explanation);
  pytorch_.run(test, DataUse::None, &result.pytorch);
  if (test.profile != Profile::PyTorch) {
    result.executorch = executorch_behaviour(test, pytorch_, rules_);
  }
}

CaseRun Inspector::run(const SavedCase& saved, const AnyCase& test) {
  if (!saved.sequence.is_alone()) return check_after(*checker_, test, saved.sequence);
  return checker_->check_one(test, needs_elements(saved.expect, checker_->is_outside()));
}

CheckResult Inspector::inspect_layout(const PlacedCase& placed) {
  Case test = placed.saved.tensor_case();
  const bool assumes_dtype =
      model_input_ != nullptr && !test.dtype &&
      (test.op == Op::Validate || (test.op == Op::View && !test.buffer_bytes));
  if (assumes_dtype) test.dtype = model_input_->tensor().dtype;
  const Audience audience = audience_of(placed.saved);
  CheckResult result = placed.saved.spelling.misalignment.empty()
                           ? CheckResult{.origin = placed.origin,
                                         .case_run = run(placed.saved, test),
                                         .explanation = diagnose(test, audience)}
                           : refuse_misaligned(placed, test);
  std::vector<std::string>& warnings = result.explanation.warnings;
  const CaseRun& case_run = result.case_run;
  if (case_run.verdict() == Verdict::Unsupported) {
    if (!case_run.actual.message.empty() && !case_run.grade.excuse) {
      warnings.push_back(case_run.actual.message);
    }
  } else if (result.explanation.cause.empty()) {
    follow_to_the_end(test, audience, result);
  }
  if (model_input_ != nullptr && !result.explanation.cause.empty()) {
    result.faults = other_faults_for(model_input_->tensor(), test);
  }
  if (assumes_dtype) {
    warnings.push_back(
        fmt::format("no dtype was given, so the method's {} is assumed", test.dtype_or_default()));
  }
  return result;
}

// The op's layout passes, so what is left is its values, its steps, and the model.
void Inspector::follow_to_the_end(const Case& test, const Audience& audience, CheckResult& result) {
  if (test.op == Op::Validate && model_input_ == nullptr) return;
  const auto tensor = core_.final_tensor(test, DataUse::None);
  if (tensor) {
    if (model_input_ != nullptr) {
      result.fit = model_input_->fit((*tensor)->layout(), (*tensor)->dtype());
    }
    return;
  }
  const auto step = static_cast<std::size_t>(core_.run_one(test, DataUse::None).step.value_or(0));
  result.faults.push_back(cause_at_step(test, step, tensor.error()));
  for (Fix& fix : candidates_at_step(test, step, tensor.error(), audience.api)) {
    const auto mended = core_.final_tensor(fix.fixed, DataUse::None);
    if (mended && (model_input_ == nullptr || fit_input((*mended)->layout(), (*mended)->dtype(),
                                                        model_input_->tensor(), audience.binding)
                                                  .problems.empty())) {
      result.explanation.fixes.push_back(std::move(fix));
    }
  }
}

}  // namespace layoutcheck
