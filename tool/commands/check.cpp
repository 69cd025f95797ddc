#include <fmt/format.h>

#include <csignal>
#include <deque>
#include <set>
#include <utility>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/ptd_reader.h"
#include "layoutcheck/formats/pte_reader.h"
#include "tool/commands/commands.h"
#include "tool/commands/inspector.h"
#include "tool/commands/programs.h"
#include "tool/commands/run.h"
#include "tool/report/check_report.h"

namespace layoutcheck {
namespace {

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
    inputs_.take_pasted(options.hints, std::bind_front(&Check::check_pasted, this));
  }

  ExitStatus run() {
    stop_on_signals();
    // The reports are written even if no one reads stdout.
    if (!options_.reports.empty()) std::signal(SIGPIPE, SIG_IGN);
    bool target_fails = false;
    std::string error;
    try {
      if (options_.model) model_input_ = std::make_unique<ChosenInput>(options_, models());
      progress_.erase();
      inspector_ = std::make_unique<Inspector>(options_, model_input_.get());
      check_inputs();
      const Trouble trouble = inspector_->end_target();
      target_fails = note_trouble(trouble);
      error = trouble.undecided;
    } catch (const CannotRun& cause) {
      error = cause.what();
    }
    if (was_interrupted()) error = "the check was interrupted";
    const CheckReport& counts = reports_.front();
    const bool has_failed = counts.failures() > 0 || target_fails;
    if (error.empty() && counts.checked() + counts.unchecked() == 0 && !has_failed &&
        !inputs_.had_errors()) {
      error = "no case was checked: the input holds none";
    }
    const bool is_undecided = error.empty() && counts.unchecked() > 0 && !has_failed &&
                              !inputs_.had_errors() && !options_.allows_unchecked;
    for (auto [report, output] : std::views::zip(reports_, outputs_)) {
      if (!error.empty()) report.add_note(CiItem::Result::Unreadable, "could not run", error);
      report.finish(is_undecided);
      output.close();
    }
    std::fflush(stdout);
    if (is_undecided && (options_.format != Format::Text || !is_stderr_also_stdout())) {
      say(counts.undecided_line());
    }
    if (was_interrupted()) return ExitStatus::Interrupted;
    if (!error.empty()) say(error);
    if (inputs_.had_errors()) return ExitStatus::BadInput;
    if (has_failed) return ExitStatus::Failed;
    return is_undecided || !error.empty() ? ExitStatus::CouldNotRun : ExitStatus::Clean;
  }

 private:
  // Returns whether it fails the check.
  bool note_trouble(const Trouble& trouble) {
    if (trouble.fatal_case.empty() && trouble.bad_exit.empty()) return false;
    const bool is_crash = !trouble.fatal_case.empty();
    const std::string text =
        is_crash ? "the target answered this case, and then crashed: " + trouble.fatal_case
                 : "the target " + trouble.bad_exit;
    say(text);
    for (CheckReport& report : reports_) {
      report.add_note(CiItem::Result::Failed, is_crash ? "crash" : "bad exit", text);
    }
    return true;
  }

  void name_runtime(const std::string& version) {
    for (CheckReport& report : reports_) report.name_runtime(version);
  }

  CheckResult inspect(const PlacedCase& placed, const Pasted* pasted = nullptr) {
    CheckResult result = inspector_->inspect(placed, pasted);
    if (placed.saved.call) name_runtime(inspector_->target_version());
    const auto needs_detail = [&](const CheckReport& report) {
      return report.may_show_detail(result);
    };
    if (std::ranges::any_of(reports_, needs_detail)) inspector_->add_detail(placed.saved, result);
    return result;
  }

  void check_case(const PlacedCase& placed, const Pasted* pasted = nullptr) {
    const CheckResult result = inspect(placed, pasted);
    for (CheckReport& report : reports_) report.add(result);
  }

  void check_inputs() {
    const auto on_case = [&](const PlacedCase& placed) { check_case(placed); };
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

  void check_pasted(const Pasted& pasted, Origin origin) {
    if (pasted.layout) {
      origin.name = pasted.layout->name;
      return inputs_.deliver({*pasted.layout, origin},
                             [&](const PlacedCase& placed) { check_case(placed, &pasted); });
    }
    MessageResult result{std::move(origin), pasted, {}};
    if (pasted.instruction && model_input_) {
      auto found = model_input_->explain(*pasted.instruction);
      if (found) {
        result.instruction = std::move(*found);
      } else {
        inputs_.refuse(result.origin, found.error());
      }
    }
    // The user has done that already.
    if (model_input_ && pasted.print_rest.starts_with("pass --model")) {
      result.pasted.print_rest = "";
    }
    for (CheckReport& report : reports_) report.add(result);
  }

  // The adapter is not started for layouts alone.
  const ModelChecker& models() {
    if (!models_) models_ = make_model_checker(options_, progress_);
    if (const auto& runtime = models_->settings().runtime) name_runtime(runtime->version());
    return *models_;
  }

  void check_tensor(PlacedCase placed) {
    if (stop_requested()) return;
    inputs_.deliver(std::move(placed), [&](const PlacedCase& each) {
      const CheckResult result = inspect(each);
      for (CheckReport& report : reports_) report.add_tensor(result);
    });
  }

  void check_program(const std::filesystem::path& file) {
    const auto model = read_program(file);
    if (!model) return inputs_.refuse({file.string()}, model.error());
    if (model->empty()) {
      return inputs_.refuse({file.string()},
                            "the program has no method, so it is empty or damaged");
    }
    std::vector<MethodResult> methods;
    for (const ModelMethod& method : *model) methods.push_back(models().check(file, method));
    progress_.erase();
    for (const ModelMethod& method : *model) {
      for (const ModelTensor& tensor : method.tensors) check_tensor(case_of(method, tensor, file));
    }
    for (CheckReport& report : reports_) report.add_program(file, methods);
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
