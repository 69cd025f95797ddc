#include <fmt/format.h>

#include <csignal>
#include <set>
#include <utility>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/ptd_reader.h"
#include "tool/commands/adapter.h"
#include "tool/commands/commands.h"
#include "tool/commands/model_files.h"
#include "tool/commands/run.h"
#include "tool/report/check_report.h"

namespace layoutcheck {
namespace {

// Takes each input of `check` to the code that can judge it, and its results to the report.
class Check {
 public:
  explicit Check(const Options& options)
      : options_(options),
        models_(options, progress_),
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
        report_.name_runtime(models_.runtime_version());
        model_input_.emplace(ChosenInput::Settings{*options_.model, options_.method,
                                                   options_.input.value_or(0), options_.binding},
                             models_.settings());
      }
      progress_.erase();
      inspector_ = make_inspector(options_);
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
  std::unique_ptr<Inspector> make_inspector(const Options& options) {
    return std::make_unique<Inspector>(
        make_checker(options),
        Inspector::Settings{options.strict, options.hints.api, options.binding},
        model_input_ ? &*model_input_ : nullptr);
  }

  // A backend runs a model, but has no call that validates one tensor of it.
  Inspector& tensor_inspector() {
    if (!is_executorch_adapter(options_.target) && !options_.backend) return *inspector_;
    if (!tensor_inspector_) {
      Options with_core = options_;
      with_core.target = Options().target;
      tensor_inspector_ = make_inspector(with_core);
    }
    return *tensor_inspector_;
  }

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

  CheckResult inspect(Inspector& inspector, const PlacedCase& placed,
                      const Pasted* pasted = nullptr) {
    CheckResult result = inspector.inspect(placed, pasted);
    if (result.case_run.grade.call_status) report_.name_runtime(inspector.target_version());
    if (report_.may_show_detail(result)) inspector.add_detail(placed.saved, result);
    return result;
  }

  void check_case(const PlacedCase& placed, const Pasted* pasted = nullptr) {
    report_.add(inspect(*inspector_, placed, pasted));
  }

  void check_inputs() {
    bool has_cases = false;
    const auto on_case = [&](const PlacedCase& placed) {
      has_cases = true;
      check_case(placed);
    };
    if (!options_.typed_case.empty()) {
      const auto saved = parse_case(options_.typed_case);
      if (!saved) throw InputError(saved.error().cause);
      inputs_.deliver({*saved, {"layout"}}, on_case);
    }
    for (const std::string& path : options_.paths) {
      // Core ML's models are folders.
      if (path.ends_with(".mlpackage")) {
        check_model(path);
        continue;
      }
      for (const auto& file : inputs_.files_in(path, true)) {
        if (ModelFiles::holds_model(file)) {
          check_model(file);
        } else if (is_data_file(file)) {
          check_data(file);
        } else {
          inputs_.read(file, on_case);
        }
      }
    }
    if (!inputs_.had_errors()) models_.check_flags_were_used(has_cases);
    for (const std::string& path : options_.data) check_data(path);
  }

  void check_pasted(const Pasted& pasted, Origin origin) {
    if (pasted.layout) {
      origin.name = pasted.layout->name;
      SavedCase saved = *pasted.layout;
      if (pasted.is_beside_other_library && options_.profiles.empty() && !options_.model) {
        Case& test = saved.tensor_case();
        test.profile = Profile::PyTorch;
        if (!test.strides.empty()) test.op = Op::View;
        saved.has_profile = true;
      }
      return inputs_.deliver({saved, origin},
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

  void check_tensor(PlacedCase placed) {
    if (stop_requested()) return;
    inputs_.deliver(std::move(placed), [&](const PlacedCase& each) {
      report_.add_tensor(inspect(tensor_inspector(), each));
    });
  }

  void check_model(const std::filesystem::path& file) try {
    models_.check(file, [&](const Model& model, const std::vector<MethodResult>& methods,
                            const std::string& runtime) {
      progress_.erase();
      report_.name_runtime(runtime);
      for (const Program& method : model) {
        for (const ModelTensor& tensor : method.tensors) {
          check_tensor(case_of(method, tensor, file));
        }
      }
      report_.add_program(file, methods);
    });
  } catch (const FileError& error) {
    progress_.erase();
    inputs_.refuse({error.file.string()}, error.what());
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
  ModelFiles models_;
  std::optional<ChosenInput> model_input_;
  std::unique_ptr<Inspector> inspector_;
  std::unique_ptr<Inspector> tensor_inspector_;
  CheckTally tally_;
  CheckReport report_;
  Inputs inputs_;
  std::set<std::filesystem::path> data_files_;
};

}  // namespace

ExitStatus run_check(const Options& options) { return Check(options).run(); }

}  // namespace layoutcheck
