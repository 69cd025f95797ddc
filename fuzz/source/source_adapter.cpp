#include "fuzz/source/source_adapter.h"

#include <fmt/format.h>

#include "fuzz/exec/stop.h"
#include "fuzz/models/method_facts.h"
#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/formats/pt2_reader.h"
#include "layoutcheck/formats/words.h"
#include "reference/archive.h"

namespace layoutcheck {
namespace {

ExpectedCall call_in(const Json& answer) {
  ExpectedCall call;
  call.error = answer.value("error", "");
  call.lacks_tool = answer.value("fault", "") == "python";
  if (!call.error.empty()) return call;
  read_json(answer.at("outputs"), call.outputs);
  for (const auto& [name, buffer] : answer.at("state").items()) {
    call.buffer_names.push_back(name);
    read_json(buffer, call.buffers.emplace_back());
  }
  call.branches = answer.at("branches");
  return call;
}

}  // namespace

ExportedProgram read_exported_program(const std::filesystem::path& file) try {
  std::error_code error;
  if (std::filesystem::file_size(file, error) == static_cast<std::uintmax_t>(-1)) {
    throw InputError(error.message());
  }
  const reference::Archive archive(file);
  auto read = parse_exported_program(archive.records(), archive.read(kGraphRecord),
                                     archive.read(kConstantsRecord));
  if (!read) throw InputError(read.error());
  return std::move(*read);
} catch (const std::runtime_error& error) {
  throw FileError(file, error.what());
}

SourceAdapter::SourceAdapter(PythonSettings settings, const std::filesystem::path& file,
                             const ExportedProgram& source, const ScratchFolder& scratch)
    : settings_(std::move(settings)), file_(file), source_(source), scratch_(scratch) {
  start();
}

void SourceAdapter::start() {
  child_ = std::make_unique<ChildProcess>(
      ChildCommand{fmt::format("exec {} -B {} {} {}", shell_word(settings_.python),
                               shell_word((settings_.adapters / "adapter.py").string()),
                               shell_word(scratch_.path().string()),
                               shell_word(std::filesystem::absolute(file_).string()))});
  child_has_loaded_ = false;
}

Json SourceAdapter::exchange(const Json& request) {
  const std::string line = dump(request) + '\n';
  std::string_view unsent = line;
  // What Python prints as it starts comes before the adapter can set it aside.
  constexpr std::string_view kMark = "\nanswer ";
  std::string& output = child_->output();
  while (!output.contains(kMark) || !output.ends_with("}\n")) {
    if (stop_requested()) throw PythonError("the check was interrupted", "run it again");
    if (child_->has_finished()) {
      const std::string how = child_->finish();
      const std::string cause =
          fmt::format("{} {}: {}", settings_.python, how, child_->last_error_line());
      const bool was_killed = child_->was_killed();
      child_.reset();
      throw PythonError(cause, was_killed ? "run it again with more free memory" : kNamePython);
    }
    child_->pump(unsent);
    on_wait_();
  }
  Json answer = parse_json(std::string_view(output).substr(output.find(kMark) + kMark.size()));
  output.clear();
  return answer;
}

const SourceAdapter::Loaded& SourceAdapter::loaded() {
  if (!child_) start();
  if (child_has_loaded_ && loaded_) return *loaded_;
  const Json answer =
      exchange({{"do", "load"}, {"operators", source_.operators}, {"modules", settings_.modules}});
  if (const std::string error = answer.value("error", ""); !error.empty()) {
    const std::string fault = answer.at("fault");
    if (fault == "file") throw FileError(file_, error);
    throw PythonError(fmt::format("{} cannot load {}: {}", settings_.python, file_.string(), error),
                      fault == "operator"
                          ? "name the module that registers that operator, with --import"
                          : "name the Python that saved it, with --python or LAYOUTCHECK_PYTHON");
  }
  Loaded read{answer.at("version"), {}, answer.at("nonzero_buffers")};
  std::vector<TensorFile> files;
  read_json(answer.at("examples"), files);
  for (const TensorFile& each : files) read.examples.push_back(read_tensor(scratch_.path(), each));
  if (!std::ranges::equal(read.examples, tensors_among(source_.graph, source_.graph.inputs), {},
                          &CallResult::sizes, &ModelTensor::sizes)) {
    throw FileError(file_, "its example inputs are not those of its graph");
  }
  child_has_loaded_ = true;
  return loaded_ ? *loaded_ : loaded_.emplace(std::move(read));
}

Json SourceAdapter::ask(const Json& request) {
  loaded();
  Json answer = exchange(request);
  if (answer.value("fault", "") == "python") throw PythonError(answer.at("error"), kNamePython);
  return answer;
}

ExpectedCalls SourceAdapter::ask_to_run(Calls calls, const Variant& variant,
                                        std::string_view compiler, int seed) {
  const Json answer = ask({{"do", "run"},
                           {"calls", json_list(calls, std::identity())},
                           {"variant", json_of(source_, variant)},
                           {"compiler", compiler},
                           {"noise", rounding_errors(seed)}});
  if (answer.contains("error")) return ExpectedCalls(calls.size(), call_in(answer));
  ExpectedCalls answers;
  std::ranges::transform(answer.at("calls"), std::back_inserter(answers), call_in);
  return answers;
}

ExpectedCalls SourceAdapter::run(Calls calls, const Variant& variant, int seed) {
  // A remedy must not change what is expected.
  return ask_to_run(calls, {.cut = variant.cut}, "", seed);
}

ExpectedCalls SourceAdapter::run_compiled(Calls calls, const Variant& variant, Backend backend) {
  return ask_to_run(calls, variant, compiler_name(backend), 0);
}

std::expected<std::filesystem::path, std::string> SourceAdapter::export_program(
    const Variant& variant, Backend backend) {
  std::filesystem::path file = scratch_.path() / "variant.pte";
  std::filesystem::remove(file);  // The last one may still be mapped.
  const Json answer = ask({{"do", "export"},
                           {"variant", json_of(source_, variant)},
                           {"backend", backend},
                           {"file", file.filename().string()}});
  if (answer.contains("error")) return std::unexpected(answer.at("error").get<std::string>());
  return file;
}

std::set<std::string> SourceAdapter::configs_of(const Instruction& node) {
  return ask({{"do", "configs"}, {"node", source_.name_of(node)}})
      .value("configs", std::set<std::string>());
}

}  // namespace layoutcheck
