#include "fuzz/run/reference_checker.h"

#include "fuzz/grade/mismatch.h"

namespace layoutcheck {

// A target that avoids a hazard is not wrong: finds the way of doing so that it took, if any.
std::optional<Forecast> ReferenceChecker::find_leeway(const CaseRun& case_run, DataUse data) {
  std::vector<Leeway> ways{{}, {.avoids_order_hazards = true}};
  if (case_run.actual.dim_order) ways.push_back({{}, true, *case_run.actual.dim_order});
  Outcome allowed;
  for (Leeway& way : ways) {
    // One past the last step stands for refusing at none.
    for (std::size_t step = 0; step <= case_run.test.then.size() + 1; ++step) {
      way.refuses_wrap_at = step;
      const Forecast forecast = forecaster_.forecast(case_run.test, data, way, allowed);
      if (forecast.took_leeway &&
          !find_mismatch(case_run.actual, allowed, {.reasons = false, .size1_dims = false})) {
        return forecast;
      }
    }
  }
  return std::nullopt;
}

void ReferenceChecker::grade(CaseRun& case_run) {
  static const Leeway kNoLeeway;
  const Outcome& outcome = case_run.actual;
  const auto fault = find_fault(outcome);
  case_run.grade = {.checked = fault || is_answer(outcome), .failure = fault};
  if (!case_run.grade.checked) return case_run.expected.clear();

  const bool gave_data = outcome.digest || !outcome.earlier_digests.empty();
  const DataUse data = gave_data ? case_run.data : DataUse::None;
  Forecast forecast = forecaster_.forecast(case_run.test, data, kNoLeeway, case_run.expected);
  if (fault) return;
  auto failure = find_mismatch(outcome, case_run.expected, {.reasons = !is_outside()});
  if (failure && forecast.hazard) {
    if (const auto avoided = find_leeway(case_run, data)) {
      forecast = *avoided;
      failure.reset();
    }
  }
  if (!failure && outcome.overflow == true) failure = {Symptom::Overflow, {}, "overflow"};
  if (!failure && forecast.is_unlisted) failure = {Symptom::UnlistedDifference};
  case_run.grade = {true, failure, forecast.hazard, forecast.difference};
}

void ReferenceChecker::run_and_grade(std::span<CaseRun> case_runs) {
  make_jobs(case_runs, max_bytes_, &CaseRun::actual, jobs_);
  target_->run(jobs_);
  for (CaseRun& case_run : case_runs) grade(case_run);
}

}  // namespace layoutcheck
