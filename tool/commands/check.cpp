#include <fmt/format.h>

#include <deque>
#include <set>
#include <utility>

#include "fuzz/grade/mismatch.h"
#include "fuzz/protocol/stop.h"
#include "fuzz/rules/executorch.h"
#include "fuzz/run/expect.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/ptd_reader.h"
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
  /// `model_input` is null without `--model`.
  Inspector(const Options& options, ChosenInput* model_input)
      : strict_(options.strict), checker_(make_checker(options)), model_input_(model_input) {}

  CheckResult inspect(const PlacedCase& placed) {
    if (placed.saved.call) return inspect_call(placed);
    Case test = placed.saved.test;
    const bool assumes_dtype = model_input_ != nullptr && test.op == Op::Validate && !test.dtype;
    if (assumes_dtype) test.dtype = model_input_->tensor().dtype;
    const Dims wanted_order = model_input_ != nullptr ? model_input_->tensor().dim_order : Dims{};
    CheckResult result{
        placed.origin,
        checker_->check_one(test, needs_elements(placed.saved.expect, checker_->is_outside())),
        {},
        {},
        explain(test, wanted_order),
        {},
        {}};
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
    if (expect) hold_to_expect(case_run, *expect, checker_->is_outside());
    for (const Field field : case_run.grade.expect_left_out.list()) {
      result.explanation.warnings.push_back(
          fmt::format("the expect's {} was not compared: the target does not give it", field));
    }
    if (case_run.grade.failure) {
      result.faults.push_back(first_difference(case_run, *case_run.grade.failure));
    }
    const bool expects_refusal =
        expect && (expect->verdict == Verdict::Reject || expect->reason || expect->step);
    result.fails =
        case_run.grade.failure ||
        (case_run.actual.verdict == Verdict::Reject && !expects_refusal) ||
        (strict_ && case_run.grade.hazard) ||
        (result.fit && (!result.fit->problems.empty() || (strict_ && !result.fit->doubts.empty())));
    return result;
  }

  Trouble end_target() { return checker_->take_trouble(true); }

 private:
  CheckResult inspect_call(const PlacedCase& placed) {
    CheckResult result{placed.origin, checker_->check_one(placed.saved.any()), {}, {}, {}, {}, {}};
    CaseRun& case_run = result.case_run;
    const std::optional<Outcome>& expect = placed.saved.expect;
    if (expect) hold_to_expect(case_run, *expect, true);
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
    if (test.op == Op::Validate && model_input_ == nullptr) return;
    const auto tensor = core_.final_tensor(test, DataUse::None);
    if (!tensor) {
      result.faults.push_back(tensor.error().message());
    } else if (model_input_ != nullptr) {
      result.fit = model_input_->fit((*tensor)->layout(), (*tensor)->dtype());
    }
  }

  bool strict_;
  std::unique_ptr<Checker> checker_;
  ChosenInput* model_input_;
  reference::PyTorch pytorch_;
  Rules rules_;
  CoreTarget core_;
};

// Takes each input of `check` to the code that can judge it, and its results to the report.
class Check {
 public:
  explicit Check(const Options& options)
      : options_(options),
        outputs_(Output::open_all(options)),
        inputs_(options.profiles, [this](const Origin& origin, const std::string& cause) {
          for (CheckReport& report : reports_) report.add_unreadable(origin, cause);
        }) {
    for (Output& output : outputs_) reports_.emplace_back(options, output);
  }

  ExitStatus run() {
    bool target_fails = false;
    std::string error;
    try {
      if (options_.model) model_input_ = std::make_unique<ChosenInput>(options_, models());
      progress_.erase();
      inspector_ = std::make_unique<Inspector>(options_, model_input_.get());
      check_inputs();
      target_fails = note_trouble(inspector_->end_target());
    } catch (const CannotRun& cause) {
      error = cause.what();
    }
    const CheckReport& counts = reports_.front();
    if (error.empty() && counts.checked() + counts.failures() == 0 && !inputs_.had_errors()) {
      error = "no case was checked: the input holds none, or the target takes none of them";
    }
    for (auto [report, output] : std::views::zip(reports_, outputs_)) {
      if (!error.empty()) report.add_note(CiItem::Result::Unreadable, "could not run", error);
      report.finish();
      output.close();
    }
    if (!error.empty()) throw CannotRun(error);
    if (inputs_.had_errors()) return ExitStatus::BadInput;
    return counts.failures() > 0 || target_fails ? ExitStatus::Failed : ExitStatus::Clean;
  }

 private:
  // Returns whether it fails the check.
  bool note_trouble(const Trouble& trouble) {
    const auto note = [&](bool fails, const std::string& title, const std::string& text) {
      say(text);
      for (CheckReport& report : reports_)
        report.add_note(fails ? CiItem::Result::Failed : CiItem::Result::Warning, title, text);
      return fails;
    };
    if (!trouble.fatal_case.empty())
      return note(true, "crash",
                  "the target answered this case, and then crashed: " + trouble.fatal_case);
    return !trouble.bad_exit.empty() &&
           note(options_.strict, "bad exit",
                "at the end of its input, the target " + trouble.bad_exit);
  }

  void check_inputs() {
    const auto on_case = [&](const PlacedCase& placed) {
      const CheckResult result = inspector_->inspect(placed);
      for (CheckReport& report : reports_) report.add(result);
    };
    if (!options_.typed_case.empty()) {
      const auto saved = parse_case(options_.typed_case);
      if (!saved) throw InputError(saved.error().cause);
      inputs_.deliver({*saved, {"layout"}}, on_case);
    }
    for (const std::string& path : options_.paths) {
      for (const auto& file : inputs_.files_in(path, true)) {
        if (is_program_file(file)) {
          check_program(file);
        } else if (is_data_file(file)) {
          check_data(file);
        } else {
          inputs_.read(file, on_case);
        }
      }
    }
    if (!options_.data.empty() && !models_) {
      throw InputError("--data goes with a .pte file or --model");
    }
    for (const std::string& path : options_.data) check_data(path);
  }

  // The adapter is not started for layouts alone.
  const ModelChecker& models() {
    if (!models_) models_ = make_model_checker(options_, progress_);
    return *models_;
  }

  void check_tensor(PlacedCase placed) {
    if (stop_requested()) return;
    inputs_.deliver(std::move(placed), [&](const PlacedCase& each) {
      const CheckResult result = inspector_->inspect(each);
      for (CheckReport& report : reports_) report.add_tensor(result);
    });
  }

  void check_program(const std::filesystem::path& file) {
    const auto model = read_program(file);
    if (!model) return inputs_.refuse({file.string()}, model.error());
    if (model->empty())
      return inputs_.refuse({file.string()},
                            "the program has no method, so it is empty or damaged");
    std::vector<MethodResult> methods;
    for (const ModelMethod& method : *model) methods.push_back(models().check(file, method));
    progress_.erase();
    for (const ModelMethod& method : *model) {
      for (const ModelTensor& tensor : method.tensors) check_tensor(case_of(method, tensor, file));
    }
    const auto& runtime = models().settings().runtime;
    for (CheckReport& report : reports_)
      report.add_program(file, methods, runtime ? runtime->version() : "no ExecuTorch");
  }

  void check_data(const std::filesystem::path& file) {
    const auto data = read_data_file(file);
    if (!data) return inputs_.refuse({file.string()}, data.error());
    if (!data_files_.insert(std::filesystem::canonical(file)).second) return;
    for (const DataEntry& entry : data->entries) {
      if (entry.tensor && !options_.model) check_tensor(case_of(entry.name, *entry.tensor, file));
    }
    for (CheckReport& report : reports_) report.add_data(file, *data);
  }

  const Options& options_;
  ProgressLine progress_;
  std::optional<ModelChecker> models_;
  std::unique_ptr<ChosenInput> model_input_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<Output> outputs_;
  std::deque<CheckReport> reports_;
  Inputs inputs_;
  std::set<std::filesystem::path> data_files_;
};

}  // namespace

ExitStatus run_check(const Options& options) { return Check(options).run(); }

}  // namespace layoutcheck
