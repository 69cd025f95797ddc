#include "tool/commands/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/process_target.h"
#include "fuzz/kinds/calls/text.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/legacy_strides.h"
#include "layoutcheck/formats/input_error.h"
#include "tool/commands/adapter.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

std::shared_ptr<Target> make_target(const std::string& name, const Options& options) {
  if (name == "core") return std::make_shared<CoreTarget>();
  if (name == "legacy") return std::make_shared<CoreTarget>(legacy_strides);
  if (name == "libtorch") {
    return make_libtorch_target(options.timeout,
                                {options.call_device, !options.call_device.is_cpu()},
                                StrayFaults::Reported);
  }
  if (is_aoti(name)) {
    return std::make_shared<ProcessTarget>(ChildCommand{aoti_command(name, options.call_device)},
                                           options.timeout);
  }
  const auto command = name == "executorch" ? find_adapter() : name;
  if (!command) throw CannotRun("there is no ExecuTorch adapter: run `layoutcheck build-adapter`");
  return std::make_shared<ProcessTarget>(ChildCommand{*command}, options.timeout);
}

std::unique_ptr<Checker> make_checker(const Options& options) {
  return make_any_checker(
      {.target = make_target(options.target, options),
       .peer = options.against == "libtorch" ? nullptr : make_target(options.against, options),
       .aten = make_libtorch_target(options.timeout),
       .target_is_aten = options.target == "libtorch" && options.call_device.is_cpu(),
       .max_bytes = options.max_bytes},
      options.calls ? call_kind() : tensor_kind());
}

OperatorChoice choose_operators(const Options& options) {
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

}  // namespace layoutcheck
