#include <fmt/format.h>

#include <csignal>
#include <set>
#include <utility>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/ptd_reader.h"
#include "layoutcheck/formats/pte_reader.h"
#include "tool/commands/adapter.h"
#include "tool/commands/commands.h"
#include "tool/commands/run.h"
#include "tool/report/check_report.h"

namespace layoutcheck {
namespace {

// Reads the `--data` files, and starts the adapter if there is one.
ModelChecker make_model_checker(const Options& options, ProgressLine& progress) {
  ModelChecker::Settings settings{
      .runtime = {},
      .data_paths = options.data,
      .data = {},
      .runs_methods = !options.no_run,
      .memory_bytes = options.run_memory,
      .on_progress = std::bind_front(&ProgressLine::draw_bar, &progress)};
  for (const std::string& path : options.data) {
    auto data = read_data_file(path);
    if (!data) throw InputError(fmt::format("{}: {}", path, data.error()));
    settings.data.push_back(std::move(*data));
  }
  if (const auto command = adapter_for_models(options)) {
    settings.runtime.emplace(*command, options.run_time, options.jobs);
  }
  return ModelChecker(std::move(settings));
}

// Takes each input of `check` to the code that can judge it, and its results to the report.
class Check {
 public:
  explicit Check(const Options& options)
      : options_(options),
        tally_{options.strict},
        report_(options, tally_),
        inputs_(options.profiles, std::bind_front(&CheckReport::add_unreadable, &report_)) {
    inputs_.take_pasted(options.hints, std::bind_front(&Check::check_pasted, this));
  }

  ExitStatus run() {
    stop_on_signals();
    // The reports are written even if no one reads stdout.
    if (!options_.reports.empty()) std::signal(SIGPIPE, SIG_IGN);
    std::string error;
    try {
      if (options_.model) {
        model_input_.emplace(ChosenInput::Settings{*options_.model, options_.method,
                                                   options_.input.value_or(0), options_.binding},
                             models());
      }
      progress_.erase();
      inspector_ = std::make_unique<Inspector>(
          make_checker(options_),
          Inspector::Settings{options_.strict, options_.hints.api, options_.binding},
          model_input_ ? &*model_input_ : nullptr);
      check_inputs();
      const Trouble trouble = inspector_->end_target();
      note_trouble(trouble);
      error = trouble.undecided;
    } catch (const CannotRun& cause) {
      error = cause.what();
    }
    if (was_interrupted()) error = "the check was interrupted";
    const bool has_read_all = error.empty() && !inputs_.had_errors();
    const bool is_undecided = has_read_all && tally_.is_undecided() && !options_.allows_unchecked;
    if (has_read_all && tally_.is_empty()) error = "no case was checked: the input holds none";
    if (!error.empty()) report_.add_note(CiItem::Result::Unreadable, "could not run", error);
    report_.finish(is_undecided);
    std::fflush(stdout);
    if (is_undecided && (options_.format != Format::Text || !is_stderr_also_stdout())) {
      say(report_.undecided_line());
    }
    if (was_interrupted()) return ExitStatus::Interrupted;
    if (!error.empty()) say(error);
    if (inputs_.had_errors()) return ExitStatus::BadInput;
    if (tally_.has_failed()) return ExitStatus::Failed;
    return is_undecided || !error.empty() ? ExitStatus::CouldNotRun : ExitStatus::Clean;
  }

 private:
  void note_trouble(const Trouble& trouble) {
    if (trouble.fatal_case.empty() && trouble.bad_exit.empty()) return;
    const bool is_crash = !trouble.fatal_case.empty();
    const std::string text =
        is_crash ? "the target answered this case, and then crashed: " + trouble.fatal_case
                 : "the target " + trouble.bad_exit;
    say(text);
    ++tally_.other_failures;
    report_.add_note(CiItem::Result::Failed, is_crash ? "crash" : "bad exit", text);
  }

  CheckResult inspect(const PlacedCase& placed, const Pasted* pasted = nullptr) {
    CheckResult result = inspector_->inspect(placed, pasted);
    if (result.case_run.grade.call_status) report_.name_runtime(inspector_->target_version());
    if (report_.may_show_detail(result)) inspector_->add_detail(placed.saved, result);
    return result;
  }

  void check_case(const PlacedCase& placed, const Pasted* pasted = nullptr) {
    report_.add(inspect(placed, pasted));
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
    if (model_input_ && pasted.asks_for_model) result.pasted.print_rest = "";
    report_.add(result);
  }

  // The adapter is not started for layouts alone.
  const ModelChecker& models() {
    if (!models_) models_ = make_model_checker(options_, progress_);
    if (const auto& runtime = models_->settings().runtime) report_.name_runtime(runtime->version());
    return *models_;
  }

  void check_tensor(PlacedCase placed) {
    if (stop_requested()) return;
    inputs_.deliver(std::move(placed),
                    [&](const PlacedCase& each) { report_.add_tensor(inspect(each)); });
  }

  void check_program(const std::filesystem::path& file) {
    const auto model = read_program(file);
    if (!model) return inputs_.refuse({file.string()}, model.error());
    if (model->empty()) {
      return inputs_.refuse({file.string()},
                            "the program has no method, so it is empty or damaged");
    }
    std::vector<MethodResult> methods;
    for (const Program& method : *model) methods.push_back(models().check(file, method));
    progress_.erase();
    for (const Program& method : *model) {
      for (const ModelTensor& tensor : method.tensors) check_tensor(case_of(method, tensor, file));
    }
    report_.add_program(file, methods);
  }

  void check_data(const std::filesystem::path& file) {
    const auto data = read_data_file(file);
    if (!data) return inputs_.refuse({file.string()}, data.error());
    if (!data_files_.insert(std::filesystem::canonical(file)).second) return;
    for (const DataEntry& entry : data->entries) {
      if (entry.tensor && !options_.model) check_tensor(case_of(entry.name, *entry.tensor, file));
    }
    report_.add_data(file, *data);
  }

  const Options& options_;
  ProgressLine progress_;
  std::optional<ModelChecker> models_;
  std::optional<ChosenInput> model_input_;
  std::unique_ptr<Inspector> inspector_;
  CheckTally tally_;
  CheckReport report_;
  Inputs inputs_;
  std::set<std::filesystem::path> data_files_;
};

}  // namespace

ExitStatus run_check(const Options& options) { return Check(options).run(); }

}  // namespace layoutcheck
