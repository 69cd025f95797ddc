#include "fuzz/grade/reference_checker.h"

#include "fuzz/grade/mismatch.h"

namespace layoutcheck {

// A target that avoids a hazard is not wrong: finds the way of doing so that it took, if any.
std::optional<Forecast> ReferenceChecker::find_leeway(const Trial& trial, DataUse data) {
  std::vector<Leeway> ways{{}, {.avoids_order_hazards = true}};
  if (trial.outcome.dim_order) ways.push_back({{}, true, *trial.outcome.dim_order});
  Outcome allowed;
  for (Leeway& way : ways) {
    // One past the last step stands for refusing at none.
    for (std::size_t step = 0; step <= trial.test.then.size() + 1; ++step) {
      way.refuses_wrap_at = step;
      const Forecast forecast = forecaster_.forecast(trial.test, data, way, allowed);
      if (forecast.took_leeway &&
          !find_mismatch(trial.outcome, allowed, {.reasons = false, .size1_dims = false})) {
        return forecast;
      }
    }
  }
  return std::nullopt;
}

void ReferenceChecker::grade(Trial& trial) {
  static const Leeway kNoLeeway;
  const Outcome& outcome = trial.outcome;
  const auto fault = find_fault(outcome);
  trial.judgement = {.checked = fault || is_answer(outcome), .failure = fault};
  if (!trial.judgement.checked) return trial.expected.clear();

  const bool gave_data = outcome.digest || !outcome.earlier_digests.empty();
  const DataUse data = gave_data ? trial.data : DataUse::None;
  Forecast forecast = forecaster_.forecast(trial.test, data, kNoLeeway, trial.expected);
  if (fault) return;
  auto failure = find_mismatch(outcome, trial.expected, {.reasons = !is_outside()});
  if (failure && forecast.hazard) {
    if (const auto avoided = find_leeway(trial, data)) {
      forecast = *avoided;
      failure.reset();
    }
  }
  if (!failure && outcome.overflow == true) failure = {Symptom::Overflow, {}, "overflow"};
  if (!failure && forecast.is_unlisted) failure = {Symptom::UnlistedDifference};
  trial.judgement = {true, failure, forecast.hazard, forecast.difference};
}

void ReferenceChecker::run_and_grade(std::span<Trial> trials) {
  make_jobs(trials, max_bytes_, &Trial::outcome, jobs_);
  target_->run(jobs_);
  for (Trial& trial : trials) grade(trial);
}

}  // namespace layoutcheck
