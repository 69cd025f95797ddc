#include "tool/commands/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/process_target.h"
#include "fuzz/run/call_checker.h"
#include "fuzz/run/peer_checker.h"
#include "fuzz/run/reference_checker.h"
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
    return std::make_shared<ProcessTarget>(Program{aoti_command(name, options.call_device)},
                                           options.timeout);
  }
  const auto command = name == "executorch" ? find_adapter() : name;
  if (!command) throw CannotRun("there is no ExecuTorch adapter: run `layoutcheck build-adapter`");
  return std::make_shared<ProcessTarget>(Program{*command}, options.timeout);
}

std::unique_ptr<Checker> make_checker(const Options& options) {
  const auto target = make_target(options.target, options);
  const auto aten = make_libtorch_target(options.timeout);
  std::shared_ptr<Target> reference = aten;
  std::unique_ptr<Checker> tensors;
  if (options.against == "libtorch") {
    tensors = std::make_unique<ReferenceChecker>(target, options.max_bytes);
    if (options.target == "libtorch" && options.call_device.is_cpu()) reference = nullptr;
  } else {
    reference = make_target(options.against, options);
    tensors = std::make_unique<PeerChecker>(target, reference, options.max_bytes);
    if (!reference->is_outside()) reference = nullptr;  // The library has no operators.
  }
  return std::make_unique<AnyChecker>(
      std::move(tensors), std::make_unique<CallChecker>(target, reference, aten), options.calls);
}

void declare_users_operators(const Options& options) {
  for (const std::filesystem::path& file : options.schemas) {
    std::ifstream input(file);
    if (!input) throw InputError(fmt::format("{}: {}", file.string(), std::strerror(errno)));
    std::int64_t number = 1;
    bool has_schema = false;
    // Each line with a schema counts, so an operator YAML file of ExecuTorch's can be given as it
    // is.
    for (std::string line; std::getline(input, line); ++number) {
      const std::size_t func = line.find("func:");
      const std::size_t start =
          line.find_first_not_of(" \t\xEF\xBB\xBF", func == std::string::npos ? 0 : func + 5);
      if (!line.contains('(') || start == std::string::npos || line.find('#') < line.find('(')) {
        continue;
      }
      has_schema = true;
      try {
        declare_operator(line.substr(start, line.find_last_not_of(" \t\r") + 1 - start));
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", file.string(), number, error.what()));
      }
    }
    if (!has_schema) {
      throw InputError(fmt::format("{}: it holds no operator's schema", file.string()));
    }
  }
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
  OperatorChoice choice{.target_version = description.target_version.value_or(options.target),
                        .tested = {},
                        .excluded = {},
                        .without_schema = {}};
  // Thousands of whole names may be given, so those are looked up, and only patterns are tried.
  const std::set<std::string, std::less<>> given(options.operators.begin(),
                                                 options.operators.end());
  std::vector<std::string> patterns;
  std::ranges::copy_if(given, std::back_inserter(patterns), [](const std::string& glob) {
    return glob.find_first_of("*?[\\") != std::string::npos;
  });
  auto unused = given;
  for (const std::string& name :
       std::set(description.operator_list.begin(), description.operator_list.end())) {
    bool is_picked = options.operators.empty();
    const auto pick = [&](const std::string& glob) {
      is_picked = true;
      unused.erase(glob);
    };
    for (const std::string_view spelling : spellings_of(name)) {
      if (const auto found = given.find(spelling); found != given.end()) pick(*found);
    }
    for (const std::string& pattern : patterns) {
      if (matches_glob(name, pattern)) pick(pattern);
    }
    const Operator* const op = find_operator(name);
    if (!is_picked || (op == nullptr && name.starts_with("executorch_prim::"))) {
      continue;  // Those take numbers.
    }
    op == nullptr ? choice.without_schema.push_back(name)
                  : (op->exclusion.empty() ? choice.tested : choice.excluded).push_back(op);
  }
  if (!unused.empty()) {
    throw InputError(fmt::format("--operators: {} matches no operator of {}",
                                 quote(*unused.begin()), choice.target_version));
  }
  if (choice.tested.empty()) {
    throw CannotRun(choice.excluded.empty()
                        ? "these operators have no known schema: declare them with --schemas"
                        : fmt::format("{} is excluded: {}", choice.excluded[0]->name(),
                                      choice.excluded[0]->exclusion));
  }
  return choice;
}

}  // namespace layoutcheck
