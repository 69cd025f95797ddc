#include "fuzz/source/source_checker.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/models/method_facts.h"
#include "fuzz/source/diagnosis.h"
#include "fuzz/source/provenance.h"

namespace layoutcheck {
namespace {

namespace fs = std::filesystem;

RunComparison not_compared(const PythonError& error) {
  return {{RunState::Lacking, {}, error.what(), error.remedy}};
}

}  // namespace

SourceChecker::SourceChecker(fs::path file, const PythonSettings& python,
                             const RunSettings& settings, bool tries_fixes)
    : file_(std::move(file)),
      settings_(settings),
      tries_fixes_(tries_fixes),
      source_(read_exported_program(file_)),
      adapter_(python, file_, source_, scratch_) {}

FileError SourceChecker::foreign(const fs::path& model_file, std::string_view cause) const {
  return {file_, fmt::format("{} was not made from this source: {}", model_file.string(), cause)};
}

const Program& SourceChecker::method_in(const Model& model, const fs::path& model_file) const {
  std::vector<const Program*> fitting;
  for (const Program& method : model) {
    if (!find_other_signature(method, source_)) fitting.push_back(&method);
  }
  if (fitting.size() == 1) return *fitting.front();
  for (const std::string& name : {file_.stem().string(), std::string("forward")}) {
    const auto named = std::ranges::find(fitting, name, &Program::name);
    if (named != fitting.end()) return **named;
  }
  if (!fitting.empty()) {
    throw FileError(
        file_, fmt::format("it suits several methods of {}: name it as its method is, such as {}",
                           model_file.string(), quote(fitting.front()->name + ".pt2")));
  }
  const auto forward = std::ranges::find(model, "forward", &Program::name);
  throw foreign(model_file,
                find_other_signature(forward != model.end() ? *forward : model.front(), source_)
                    .value_or(""));
}

SourceRunner SourceChecker::make_runner(std::span<const Dims> bounds) {
  adapter_.on_wait([this] { settings_.on_progress("PyTorch", 0, 1); });
  version_ = "PyTorch " + adapter_.loaded().version;
  return {source_, adapter_, scratch_, bounds};
}

MethodResult SourceChecker::check(const fs::path& model_file, const Program& method,
                                  bool is_plain) {
  std::vector<Dims> bounds;
  for (const ModelTensor* const input : tensors_among(method, method.inputs)) {
    bounds.push_back(input->sizes);
  }
  std::optional<SourceRunner> runner;
  RunComparison compared;
  MethodResult checked = check_method(settings_, model_file, method, [&](const WholeRun& run) {
    try {
      return compared = runner.emplace(make_runner(bounds)).compare(run, method);
    } catch (const PythonError& error) {
      // The checks that need no source may still show it to be wrong.
      const MethodProgress end = run.on_made_up_inputs();
      return failure_of(end) ? RunComparison{end} : not_compared(error);
    }
  });
  const auto first = std::ranges::find_if(checked.results, &InstructionResult::fails);
  if (!runner || first == checked.results.end()) return checked;
  if (compared.result() <= ModelResult::Unchecked) return checked;
  const bool uses_xnnpack =
      std::ranges::contains(method.instructions, "XnnpackBackend", &Instruction::name);
  try {
    diagnose({source_, adapter_, *runner, settings_,
              uses_xnnpack ? Backend::Xnnpack : Backend::ExecuTorch, tries_fixes_},
             &method, is_plain, compared, *first);
  } catch (const InputError& error) {
    throw foreign(model_file, error.what());
  }
  // A verified fix mends the whole method.
  if (std::ranges::any_of(first->fixes, &ModelFix::is_verified)) {
    for (InstructionResult& later : std::ranges::subrange(first + 1, checked.results.end())) {
      later.fixes.clear();
    }
  }
  return checked;
}

std::expected<fs::path, MethodResult> SourceChecker::export_plainly(Backend backend) try {
  adapter_.on_wait([this] { settings_.on_progress("exporting", 0, 1); });
  const auto file = adapter_.export_program({}, backend);
  if (!file) {
    throw PythonError("the exporter refuses it: " + file.error(),
                      "export it with your own script, and check that file with --source");
  }
  fs::path kept = scratch_.path() / "plain.pte";
  fs::rename(*file, kept);
  return kept;
} catch (const PythonError& error) {
  return std::unexpected(MethodResult{&source_.graph, {unchecked(error.what(), error.remedy)}});
}

MethodResult SourceChecker::check_compiled(Backend backend) try {
  SourceRunner runner = make_runner({});
  const RunComparison compared = runner.compare_compiled(backend);
  const MethodProgress& end = compared.end;
  InstructionResult found = compared.found;
  if (!found.fails() && end.state != RunState::Finished) {
    found = {.result = compared.result(),
             .causes = {"the compiled model stops with " + end.message},
             .remedy = end.remedy};
  }
  if (found.fails()) {
    diagnose({source_, adapter_, runner, settings_, backend, tries_fixes_}, nullptr, true, compared,
             found);
  }
  return {&source_.graph, {std::move(found)}, end.state == RunState::Finished};
} catch (const PythonError& error) {
  return {&source_.graph, {unchecked(error.what(), error.remedy)}};
}

MethodResult check_without_source(const RunSettings& settings, const fs::path& file,
                                  const Program& method) {
  MethodResult checked = check_method(settings, file, method);
  // One with no instructions only returns a setting.
  if (checked.worst() == ModelResult::Right && !method.instructions.empty()) {
    checked.results.push_back(
        unchecked("no source was given for it", "give each method a --source of its own"));
  }
  return checked;
}

}  // namespace layoutcheck
