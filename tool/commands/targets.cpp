#include "tool/commands/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/process_target.h"
#include "fuzz/kinds/calls/fake_checker.h"
#include "fuzz/kinds/calls/text.h"
#include "fuzz/kinds/programs/generator.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/legacy_strides.h"
#include "layoutcheck/formats/input_error.h"
#include "tool/commands/adapter.h"
#include "tool/inputs.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

namespace {

// A program needs no adapter, so its lack is an error only once another kind of case comes.
class MissingAdapter final : public Target {
 public:
  void run(std::span<const Job>) override { describe(); }
  Outcome describe() override {
    throw CannotRun("there is no ExecuTorch adapter: run `layoutcheck build-adapter`");
  }
  bool is_outside() const override { return true; }
};

// What a backend is to any case that it does not take in Python.
class DecliningTarget final : public LocalTarget {
 public:
  Outcome describe() override {
    return {.verdict = Verdict::Unsupported, .message = "it takes only programs"};
  }
  bool is_outside() const override { return true; }
};

std::vector<std::string> names_if(const auto& is_wanted) {
  std::vector<std::string> names;
  for (const auto& operators : {aten_operators(), users_operators()}) {
    for (const Operator* const op : operators) {
      if (is_wanted(*op)) names.push_back(op->name());
    }
  }
  return names;
}

}  // namespace

PythonSettings python_of(const Options& options) {
  return {options.python, installed_data() / "source/fuzz/adapters/exported", options.modules};
}

std::shared_ptr<Target> make_target(const std::string& name, const Options& options) {
  if (name == "core") return std::make_shared<CoreTarget>();
  if (name == "legacy") return std::make_shared<CoreTarget>(legacy_strides);
  if (name == "libtorch") {
    return make_libtorch_target(options.timeout,
                                {options.call_device, !options.call_device.is_cpu()},
                                StrayFaults::Reported);
  }
  if (is_aoti(name)) {
    return std::make_shared<ProcessTarget>(
        ChildCommand{.command = aoti_command(name, options.call_device),
                     .device = options.call_device},
        options.timeout);
  }
  if (from_name<Backend>(name) > Backend::ExecuTorch) return std::make_shared<DecliningTarget>();
  const auto command = name == "executorch" ? find_adapter() : name;
  if (!command) return std::make_shared<MissingAdapter>();
  return std::make_shared<ProcessTarget>(ChildCommand{*command}, options.timeout);
}

std::unique_ptr<Checker> make_checker(const Options& options) {
  return make_any_checker(
      {.target = make_target(options.target, options),
       .peer = options.against == "libtorch" ? nullptr : make_target(options.against, options),
       .aten = make_libtorch_target(options.timeout),
       .python = options.backend ? make_python_target(python_of(options), *options.backend,
                                                      options.jobs, options.timeout)
                                 : nullptr,
       .device = options.call_device,
       .target_is_aten = options.target == "libtorch" && options.call_device.is_cpu(),
       .max_bytes = options.max_bytes},
      options.programs ? program_kind()
      : options.calls  ? call_kind()
                       : tensor_kind());
}

OperatorChoice choose_operators(const Options& options) {
  if (options.backend == Backend::Fake) {
    return choose_operators("fake tensors", names_if(makes_its_results), options.operators);
  }
  // With no target named, `gen` makes calls of ATen's operators.
  const bool is_for_any = options.command == Command::Gen && options.target == Options().target;
  const Outcome description =
      make_target(is_for_any ? "libtorch" : options.target, options)->describe();
  if (description.operator_list.empty()) throw CannotRun(no_operators_cause(description));
  for (const Operator* const op : users_operators()) {
    if (!std::ranges::contains(description.operator_list, op->name())) {
      say(fmt::format("warning: the target has no operator {}", quote(op->name())));
    }
  }
  return choose_operators(description.target_version.value_or(options.target),
                          description.operator_list, options.operators);
}

std::vector<const Operator*> choose_program_operators(const Options& options) {
  if (options.operators.empty()) return usual_program_operators();
  const auto is_fit = [](const Operator& op) { return !find_unfitness(op); };
  return choose_operators("those that can be a node", names_if(is_fit), options.operators).tested;
}

}  // namespace layoutcheck
