#include "fuzz/models/whole_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "fuzz/models/method_facts.h"

namespace layoutcheck {
namespace {

using InputSizes = std::vector<std::optional<Dims>>;

MethodProgress lacking(std::string_view cause, std::string_view remedy) {
  return {RunState::Lacking, {}, std::string(cause), std::string(remedy)};
}

// Whether a kernel may refuse made-up values or sizes, and take the app's. `at_bounds` says that
// the sizes are made up too.
bool checks_inputs(const Program& method, const Instruction& instruction, bool at_bounds) {
  const auto tensors = tensors_of(method, instruction);
  const auto may_be_invalid = [&](const ModelTensor* tensor) {
    const bool holds_indices =
        tensor->dtype == ScalarType::Long || tensor->dtype == ScalarType::Int;
    return (holds_indices && !tensor->is_constant()) || (at_bounds && is_dynamic(tensor));
  };
  return instruction.kind == InstructionKind::Kernel &&
         std::ranges::all_of(tensors, is_row_major) &&
         (instruction.name.contains("assert") || std::ranges::any_of(tensors, may_be_invalid));
}

// Why a failed run may be the fault of the inputs that were made up for it.
std::optional<std::string_view> find_excuse(const Program& method, const MethodProgress& end,
                                            bool at_bounds) {
  if (at_bounds && std::ranges::count_if(tensors_among(method, method.inputs), is_dynamic) > 1) {
    return "with every dynamic input at its bounds, which the model may not allow,";
  }
  const auto position = position_of(method, end);
  if (position && checks_inputs(method, method.instructions[*position], at_bounds)) {
    return "on made-up inputs, which may be to blame,";
  }
  return std::nullopt;
}

MethodProgress excused(const Program& method, const MethodProgress& end, std::string_view excuse,
                       std::string_view remedy) {
  const auto position = position_of(method, end);
  const Instruction* const instruction = position ? &method.instructions[*position] : nullptr;
  return lacking(
      fmt::format(
          "{} {} stops with {}", excuse,
          instruction != nullptr ? instruction->name + " at " + place_of(*instruction) : "it",
          end.message),
      remedy);
}

// The file does not say which dims may vary, or which are tied. So each choice lowers one dim, or
// that dim of every dynamic input, or every dim of one size.
std::vector<InputSizes> smaller_sizes(const Program& method) {
  constexpr std::size_t kMostChoices = 24;
  std::vector<InputSizes> choices;
  const auto add = [&](std::int64_t size, std::int64_t lowered, const auto& is_chosen) {
    InputSizes sizes(method.inputs.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const ModelTensor* const input = method.tensor_at(method.inputs[i]);
      if (!is_dynamic(input)) continue;
      Dims& own = sizes[i].emplace(input->sizes);
      for (std::size_t dim = 0; dim < own.size(); ++dim) {
        if (own[dim] == size && is_chosen(input, dim)) own[dim] = lowered;
      }
    }
    if (choices.size() < kMostChoices && !std::ranges::contains(choices, sizes)) {
      choices.push_back(std::move(sizes));
    }
  };
  for (const bool halves : {true, false}) {
    for (const ModelTensor* const input : tensors_among(method, method.inputs)) {
      for (std::size_t dim = 0; is_dynamic(input) && dim < input->sizes.size(); ++dim) {
        const std::int64_t size = input->sizes[dim];
        const std::int64_t lowered = halves ? (size + 1) / 2 : size - 1;
        if (size < 2) continue;
        add(size, lowered, [&](const ModelTensor*, std::size_t other) { return other == dim; });
        add(size, lowered, [](const ModelTensor*, std::size_t) { return true; });
        add(size, lowered, [&](const ModelTensor* tensor, std::size_t other) {
          return tensor == input && other == dim;
        });
      }
    }
  }
  return choices;
}

}  // namespace

std::optional<std::size_t> position_of(const Program& method, const MethodProgress& end) {
  if (!end.step || *end.step < 0 || *end.step >= std::ssize(method.instructions)) {
    return std::nullopt;
  }
  const auto done = std::span(method.instructions).first(*end.step);
  if (std::ranges::contains(done, InstructionKind::Jump, &Instruction::kind)) return std::nullopt;
  return done.size();
}

std::optional<ModelResult> failure_of(const MethodProgress& end) {
  if (end.state == RunState::Refused) return ModelResult::Refused;
  return end.state == RunState::Crashed ? std::optional(ModelResult::Crash) : std::nullopt;
}

std::optional<MethodProgress> WholeRun::find_lack() const {
  if (!settings_.runs_methods) return lacking("--no-run was given", "leave out --no-run");
  if (!settings_.runtime) return lacking(kNoAdapter, kBuildAdapter);
  const auto is_external = [](const ModelTensor& tensor) {
    return tensor.external_name.has_value();
  };
  if (settings_.data.empty() && std::ranges::any_of(method_.tensors, is_external)) {
    return lacking("its weights are in a data file", kPassData);
  }
  for (const Instruction& instruction : method_.instructions) {
    if (instruction.kind == InstructionKind::Kernel &&
        !settings_.runtime->has_kernel(instruction.name)) {
      return lacking("this runtime has no kernel for " + instruction.name, kLoadKernels);
    }
  }
  return std::nullopt;
}

MethodProgress WholeRun::run(MethodRequest request) const {
  if (auto lack = find_lack()) return std::move(*lack);
  request.program = file_.string();
  request.method = method_.name;
  request.data = settings_.data_paths;
  request.memory_bytes = settings_.memory_bytes;
  MethodProgress end =
      settings_.runtime.value().run(request, method_.instructions.size(), settings_.on_progress);
  // The file does not say that a delegate has external weights, and XNNPACK crashes without them.
  const bool may_lack_weights =
      method_.delegate_weights.empty() && settings_.data.empty() &&
      std::ranges::contains(method_.instructions, InstructionKind::Delegate, &Instruction::kind);
  if (end.state == RunState::Crashed && !end.step && end.calls.empty() && may_lack_weights) {
    return lacking(std::string(kLacksWeights) + end.message, kPassData);
  }
  const ModelTensor* const buffer = find_unplanned_buffer(method_);
  if (buffer == nullptr || !failure_of(end) || !end.step) return end;
  return excused(method_, end,
                 fmt::format("without value {}, a buffer that the app supplies,", buffer->index),
                 "export it with its mutable buffers in the memory plan, and check that file");
}

MethodProgress WholeRun::at_sizes(const InputSizes& sizes) const {
  MethodProgress end = run({.sizes = sizes});
  if (!failure_of(end) || !end.step) return end;
  // The fault may be that of the inputs: 0 is a valid index, and 1 a valid divisor or length.
  if (!std::ranges::all_of(tensors_among(method_, method_.inputs), is_floating,
                           &ModelTensor::dtype)) {
    MethodProgress again = run({.integer = 1, .sizes = sizes});
    if (again.state == RunState::Finished) return again;
    if (again.step != end.step) {
      return lacking("no valid integer inputs were found. With zeros it stops with " + end.message,
                     kPassSource);
    }
    end.message += " (with integer inputs of all 0, and of all 1)";
  }
  const auto excuse = find_excuse(method_, end, sizes.empty());
  return excuse ? excused(method_, end, *excuse, kPassSource) : end;
}

// Some dim of a dynamic input may be lowered. If each choice stops where the sizes become fixed,
// the choice is not to blame.
MethodProgress WholeRun::below_bounds() const {
  MethodProgress first{RunState::Finished};
  std::set<std::optional<std::size_t>> positions;
  for (const InputSizes& sizes : smaller_sizes(method_)) {
    MethodProgress end = at_sizes(sizes);
    if (end.state == RunState::Finished) return end;
    positions.insert(failure_of(end) ? position_of(method_, end) : std::nullopt);
    if (first.state == RunState::Finished) first = std::move(end);
  }
  if (positions.empty()) return first;
  const auto position = *positions.begin();
  if (positions.size() > 1 || !position ||
      !fixes_dynamic_sizes(method_, method_.instructions[*position])) {
    return lacking(
        "it ends at the upper bounds of its sizes, but at none of the smaller sizes that "
        "were tried, which the model may not allow",
        kPassSource);
  }
  first.message += " (and with an error at each other size that was tried below the upper bounds)";
  return first;
}

MethodProgress WholeRun::on_made_up_inputs() const {
  const MethodProgress end = at_sizes({});
  return end.state == RunState::Finished ? below_bounds() : end;
}

MethodProgress WholeRun::on_calls(const std::filesystem::path& folder,
                                  std::vector<MethodInputs> calls) const {
  return run({.folder = folder, .calls = std::move(calls), .buffers = mutable_buffers(method_)});
}

}  // namespace layoutcheck
