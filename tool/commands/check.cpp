#include <fmt/format.h>

#include <utility>

#include "fuzz/grade/mismatch.h"
#include "fuzz/protocol/stop.h"
#include "fuzz/rules/executorch.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/pte_reader.h"
#include "tool/commands/commands.h"
#include "tool/commands/programs.h"
#include "tool/commands/run.h"
#include "tool/report/check_report.h"
#include "tool/report/finding_text.h"

namespace layoutcheck {
namespace {

// Gathers what the target, PyTorch, the explainer and the model each say of a layout.
class Inspector {
 public:
  explicit Inspector(const Options& options)
      : strict_(options.strict), checker_(make_checker(options)) {
    if (options.model) model_input_ = chosen_input(*options.model, options);
  }

  CheckResult inspect(const PlacedCase& placed) {
    if (placed.saved.call) return inspect_call(placed);
    Case test = placed.saved.test;
    const bool assumes_dtype = model_input_ && test.op == Op::Validate && !test.dtype;
    if (assumes_dtype) test.dtype = model_input_->dtype;
    const Dims wanted_order = model_input_ ? model_input_->dim_order : Dims{};
    CheckResult result{
        placed.origin, checker_->check_one(test), {}, {}, explain(test, wanted_order), {}, {}};
    if (assumes_dtype) {
      result.explanation.warnings.push_back(fmt::format(
          "no dtype was given, so the method's {} is assumed", test.dtype_or_default()));
    }
    pytorch_.run(test, DataUse::None, &result.pytorch);
    if (test.profile != Profile::PyTorch) {
      result.executorch = executorch_behaviour(test, pytorch_, rules_);
    }
    if (result.case_run.actual.verdict == Verdict::Unsupported &&
        !result.case_run.actual.message.empty()) {
      result.explanation.warnings.push_back(result.case_run.actual.message);
    }
    if (result.explanation.cause.empty() &&
        result.case_run.actual.verdict != Verdict::Unsupported) {
      follow_to_the_end(test, result);
    }

    CaseRun& case_run = result.case_run;
    const std::optional<Outcome>& expect = placed.saved.expect;
    if (!case_run.grade.failure && expect && is_answer(case_run.actual)) {
      case_run.grade.failure =
          find_missed_expect(case_run.actual, *expect, !checker_->is_outside());
      if (case_run.grade.failure) case_run.expected = *expect;
    }
    if (case_run.grade.failure) {
      result.faults.push_back(first_difference(case_run, *case_run.grade.failure));
    }
    const bool expects_refusal =
        expect && (expect->verdict == Verdict::Reject || expect->reason || expect->step);
    result.fails = case_run.grade.failure ||
                   (case_run.actual.verdict == Verdict::Reject && !expects_refusal) ||
                   (strict_ && case_run.grade.hazard) ||
                   (result.fit && !result.fit->problems.empty());
    return result;
  }

 private:
  CheckResult inspect_call(const PlacedCase& placed) {
    CheckResult result{placed.origin, checker_->check_one(placed.saved.any()), {}, {}, {}, {}, {}};
    CaseRun& case_run = result.case_run;
    const std::optional<Outcome>& expect = placed.saved.expect;
    if (!case_run.grade.failure && expect && is_answer(case_run.actual)) {
      case_run.grade.failure = find_missed_expect(case_run.actual, *expect, false);
      case_run.expected = *expect;
    }
    const auto& failure = case_run.grade.failure;
    if (failure || !case_run.actual.message.empty()) {
      result.faults.push_back(failure ? first_difference(case_run, *failure)
                                      : case_run.actual.message);
    }
    // As with a layout, a refusal fails unless it is expected: the user asked whether this call
    // works.
    const bool is_refused = case_run.grade.call_status == CallStatus::Refused &&
                            !(expect && expect->verdict == Verdict::Reject);
    result.fails = failure || is_refused || case_run.grade.call_status == CallStatus::WrongRowMajor;
    return result;
  }

  // The op's layout passes, so what is left is its values, its steps, and the model.
  void follow_to_the_end(const Case& test, CheckResult& result) {
    if (test.op == Op::Validate && !model_input_) return;
    const auto tensor = core_.final_tensor(test, DataUse::None);
    if (!tensor) {
      result.faults.push_back(tensor.error().message());
    } else if (model_input_) {
      result.fit = fit_input((*tensor)->layout(), (*tensor)->dtype(), *model_input_);
    }
  }

  bool strict_;
  std::unique_ptr<Checker> checker_;
  reference::PyTorch pytorch_;
  Rules rules_;
  CoreTarget core_;
  std::optional<ModelTensor> model_input_;
};

void read_tensors(const std::filesystem::path& file, Inputs& inputs,
                  const Inputs::CaseSink& on_case) {
  const auto model = read_program(file);
  if (!model) return inputs.refuse({file.string()}, model.error());
  for (const ModelMethod& method : *model) {
    for (const ModelTensor& tensor : method.tensors) {
      if (!stop_requested()) inputs.deliver(case_of(method, tensor, file), on_case);
    }
  }
}

}  // namespace

ExitStatus run_check(const Options& options) {
  Inspector inspector(options);
  CheckReport report(options);
  Inputs inputs(options.profiles, [&](const Origin& origin, const std::string& cause) {
    report.add_unreadable(origin, cause);
  });
  const auto on_case = [&](const PlacedCase& placed) { report.add(inspector.inspect(placed)); };
  if (!options.typed_case.empty()) {
    const auto saved = parse_case(options.typed_case);
    if (!saved) throw InputError(saved.error().cause);
    inputs.deliver({*saved, {"layout"}}, on_case);
  }
  for (const std::string& path : options.paths) {
    for (const auto& file : inputs.files_in(path, true)) {
      if (is_program_file(file)) {
        read_tensors(file, inputs, on_case);
      } else {
        inputs.read(file, on_case);
      }
    }
  }
  report.finish();
  if (inputs.had_errors()) return ExitStatus::BadInput;
  if (report.checked() == 0 && report.failures() == 0) {
    throw CannotRun("no case was checked: the input holds none, or the target takes none of them");
  }
  return report.failures() > 0 ? ExitStatus::Failed : ExitStatus::Clean;
}

}  // namespace layoutcheck
