#include "tool/commands/model_files.h"

#include <fmt/format.h>

#include <deque>
#include <map>

#include "fuzz/models/bundles.h"
#include "fuzz/source/source_checker.h"
#include "layoutcheck/formats/flat_file.h"
#include "layoutcheck/formats/ptd_reader.h"
#include "layoutcheck/formats/pte_reader.h"
#include "layoutcheck/formats/spellings.h"
#include "tool/commands/adapter.h"
#include "tool/commands/targets.h"
#include "tool/inputs.h"

namespace layoutcheck {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& file) { return fold(file.extension().string()); }

std::optional<std::string_view> find_other_format(const fs::path& file) {
  static const std::map<std::string, std::string_view> kFormats{
      {".onnx", "an ONNX model"},
      {".ort", "an ONNX Runtime model"},
      {".tflite", "a LiteRT model"},
      {".mlmodel", "a Core ML model"},
      {".mlpackage", "a Core ML model"},
      {".gguf", "a GGUF model"},
      {".safetensors", "a file of weights"},
      {".pt", "a checkpoint or a TorchScript model"},
      {".pth", "a checkpoint or a TorchScript model"},
      {".ptl", "a PyTorch Mobile model"},
      {".ckpt", "a checkpoint"},
      {".pb", "a TensorFlow model"},
      {".h5", "a Keras model"},
      {".keras", "a Keras model"},
      {".engine", "a TensorRT engine"},
      {".etdump", "an ExecuTorch profile"},
      {".etdp", "an ExecuTorch profile"},
      {".etrecord", "an ExecuTorch debug record"}};
  const auto found = kFormats.find(extension_of(file));
  return found == kFormats.end() ? std::nullopt : std::optional(found->second);
}

// `file` is the user's name for it.
Model read_model(const fs::path& program, const fs::path& file) {
  auto model = read_program(program);
  if (!model) throw FileError(file, model.error());
  if (model->empty()) {
    throw FileError(file, "the program has no method, so it is empty or damaged");
  }
  return std::move(*model);
}

}  // namespace

bool ModelFiles::holds_model(const fs::path& file) {
  return is_program_file(file) || is_bundle_file(file) || extension_of(file) == ".pt2" ||
         find_other_format(file);
}

const RunSettings& ModelFiles::settings() {
  if (settings_) return *settings_;
  RunSettings settings{.runtime = {},
                       .data_paths = options_.data,
                       .data = {},
                       .runs_methods = !options_.no_run,
                       .memory_bytes = options_.run_memory,
                       .on_progress = std::bind_front(&ProgressLine::draw_bar, &progress_)};
  for (const std::string& path : options_.data) {
    auto data = read_data_file(path);
    if (!data) throw InputError(fmt::format("{}: {}", path, data.error()));
    settings.data.push_back(std::move(*data));
  }
  if (const auto command = adapter_for_models(options_)) {
    settings.runtime.emplace(*command, options_.run_time, options_.jobs);
  }
  return settings_.emplace(std::move(settings));
}

std::string ModelFiles::runtime_version() {
  const std::optional<Runtime>& runtime = settings().runtime;
  return runtime ? runtime->version() : "";
}

void ModelFiles::check_flags_were_used(bool has_cases) const {
  if (!options_.data.empty() && !settings_) {
    throw InputError("--data goes with a .pte file or --model");
  }
  if (!options_.sources.empty() && !has_used_sources_) {
    throw InputError("--source goes with a .pte file");
  }
  if (has_only_python(options_) && !has_used_backend_ && !has_cases) {
    throw InputError("that --target goes with a .pt2 file, or with cases");
  }
}

void ModelFiles::check(const fs::path& file, const Sink& take) {
  if (is_program_file(file)) return check_program(file, take);
  if (is_bundle_file(file)) return check_bundle(file, take);
  if (const auto format = find_other_format(file)) {
    throw FileError(file, fmt::format("this is {}, which is not supported. The models that can be "
                                      "checked are .pte, .bpte and .pt2 files",
                                      *format));
  }
  check_exported(file, take);
}

void ModelFiles::check_program(const fs::path& file, const Sink& take) {
  has_used_sources_ = true;
  const Model model = read_model(file, file);
  std::deque<SourceChecker> sources;
  std::map<const Program*, SourceChecker*> source_of;
  for (const std::string& path : options_.sources) {
    SourceChecker& source =
        sources.emplace_back(path, python_of(options_), settings(), !options_.no_fix);
    const Program& method = source.method_in(model, file);
    if (!source_of.emplace(&method, &source).second) {
      throw FileError(path, fmt::format("method {} already has a source", quote(method.name)));
    }
  }
  std::vector<MethodResult> methods;
  for (const Program& method : model) {
    const auto source = source_of.find(&method);
    methods.push_back(source != source_of.end() ? source->second->check(file, method, false)
                      : sources.empty()         ? check_method(settings(), file, method)
                                                : check_without_source(settings(), file, method));
  }
  take(model, methods, runtime_version());
}

void ModelFiles::check_bundle(const fs::path& file, const Sink& take) {
  std::optional<pte::MappedFile> mapped;
  try {
    mapped.emplace(file);
  } catch (const InputError& error) {
    throw FileError(file, error.what());
  }
  const auto bundle = parse_bundle(mapped.value().bytes());
  if (!bundle) throw FileError(file, bundle.error());
  ScratchFolder scratch;
  const fs::path program = scratch.path() / "bundled.pte";
  write_bytes(program, std::as_bytes(bundle->program));
  const Model model = read_model(program, file);
  for (const auto& [name, calls] : bundle->calls) {
    if (!std::ranges::contains(model, name, &Program::name)) {
      throw FileError(
          file,
          fmt::format("it has test cases for {}, which is no method of its program", quote(name)));
    }
  }
  std::vector<MethodResult> methods;
  for (const Program& method : model) {
    const auto calls = bundle->calls.find(method.name);
    const auto compare = [&](const WholeRun& run) {
      return compare_with_bundle(calls->second, run, scratch);
    };
    const bool has_calls = calls != bundle->calls.end() && !calls->second.empty();
    methods.push_back(
        check_method(settings(), program, method, has_calls ? RunComparer(compare) : nullptr));
  }
  take(model, methods, runtime_version());
}

void ModelFiles::check_exported(const fs::path& file, const Sink& take) {
  has_used_backend_ = true;
  if (!options_.backend || options_.backend == Backend::Fake) {
    throw FileError(file,
                    "say what to make of this exported program, with --target executorch, xnnpack, "
                    "inductor or aot-eager. Or check its .pte, and pass this file with --source");
  }
  const Backend backend = *options_.backend;
  SourceChecker source(file, python_of(options_), settings(), !options_.no_fix);
  if (is_compiler(backend)) {
    const MethodResult checked = source.check_compiled(backend);
    return take(
        {}, {checked},
        (backend == Backend::Inductor ? "Inductor of " : "AOTAutograd of ") + source.version());
  }
  const auto program = source.export_plainly(backend);
  if (!program) return take({}, {program.error()}, runtime_version());
  const Model model = read_model(*program, file);
  take(model, {source.check(*program, model.front(), true)}, runtime_version());
}

}  // namespace layoutcheck
