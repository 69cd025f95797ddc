#include "fuzz/check/chosen_input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/pte_reader.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {

PlacedCase case_of(const Program& method, const ModelTensor& tensor,
                   const std::filesystem::path& file) {
  std::string name = fmt::format("{}[{}]", method.name, tensor.index);
  const auto mark = [&](std::string_view role, const Dims& indices) {
    const auto* const found = std::ranges::find(indices, tensor.index);
    if (found != indices.end()) name += fmt::format(", {} {}", role, found - indices.begin());
  };
  mark("input", method.inputs);
  mark("output", method.outputs);
  return case_of(name, tensor, file);
}

PlacedCase case_of(const std::string& name, const ModelTensor& tensor,
                   const std::filesystem::path& file) {
  const Case test{.sizes = tensor.sizes,
                  .dim_order = tensor.dim_order,
                  .dtype = tensor.dtype,
                  .dynamism = tensor.dynamism};
  return {{.test = test, .name = name, .has_profile = false}, {file.string(), 0, name}};
}

ChosenInput::ChosenInput(Settings settings, const RunSettings& run_settings)
    : settings_(std::move(settings)), run_settings_(run_settings) {
  const std::filesystem::path& file = settings_.file;
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("{}: {}", file.string(), cause));
  };
  auto model = read_program(file);
  if (!model) throw refusal(model.error());
  model_ = std::move(*model);
  const std::string wanted =
      settings_.method.value_or(model_.size() == 1 ? model_.front().name : "forward");
  const auto method = std::ranges::find(model_, wanted, &Program::name);
  if (method == model_.end()) {
    const auto method_names =
        model_ | std::views::transform([](const Program& other) { return quote(other.name); });
    throw refusal(fmt::format("there is no method {}: pass --method with one of {}", quote(wanted),
                              fmt::join(method_names, ", ")));
  }
  const std::size_t input = settings_.input;
  if (input >= method->inputs.size()) {
    throw refusal(fmt::format("there is no input {}: method {} takes {}, counted from 0", input,
                              quote(wanted), method->inputs.size()));
  }
  tensor_ = method->tensor_at(method->inputs[input]);
  if (tensor_ == nullptr) {
    throw refusal(fmt::format("input {} of method {} is not a tensor", input, quote(wanted)));
  }
  checked_ = check_method(run_settings, file, *method);
}

// The file does not say which dims of a dynamic input are fixed.
void ChosenInput::ask_runtime(const Dims& sizes, InputFit& fit) {
  const Program& method = *checked_.method;
  const auto [run, is_new] = runs_.try_emplace({sizes.begin(), sizes.end()});
  if (is_new) {
    std::vector<std::optional<Dims>> chosen(settings_.input + 1);
    chosen.back() = sizes;
    run->second = WholeRun(run_settings_, settings_.file, method).at_sizes(chosen);
  }
  const MethodProgress& end = run->second;
  const bool has_other_dynamic_input = std::ranges::any_of(method.inputs, [&](std::int64_t value) {
    const ModelTensor* const other = method.tensor_at(value);
    return other != nullptr && other != tensor_ && other->dynamism != Dynamism::Static;
  });
  if (end.state == RunState::Lacking) {
    fit.doubts.push_back(fmt::format(
        "the input is dynamic up to {}, and the file does not say which of its dims are fixed. The "
        "runtime was not asked, as {}",
        tensor_->sizes, end.message));
    fit.remedy = end.remedy;
  } else if (end.state != RunState::Finished && has_other_dynamic_input) {
    fit.doubts.push_back(
        "with its other dynamic inputs at their bounds, the method fails for these sizes: " +
        end.message);
    fit.remedy = kPassSource;
  } else if (end.state != RunState::Finished) {
    fit.problems.push_back(
        fmt::format("the method fails for these sizes, so a dim that differs from {} is not "
                    "dynamic, or is past its bound: {}",
                    tensor_->sizes, end.message));
  }
}

std::expected<InstructionResult, std::string> ChosenInput::explain(
    const FailedInstruction& failed) const {
  const Program& method = *checked_.method;
  for (const Instruction& instruction : method.instructions) {
    // The log puts a dot after an operator that has no overload's name.
    const bool is_same = failed.name.empty() ? instruction.kind == InstructionKind::Delegate
                                             : failed.name == instruction.name ||
                                                   failed.name == instruction.name + ".";
    if (is_same && place_of(instruction) == failed.place) {
      return explain_failure(checked_, instruction);
    }
  }
  return std::unexpected(
      fmt::format("method {} of {} has no {} at {}: the log is of another --model or --method",
                  quote(method.name), settings_.file.string(),
                  failed.name.empty() ? "delegate" : quote(failed.name), failed.place));
}

InputFit ChosenInput::fit(const Layout& input, ScalarType dtype) {
  InputFit fit = fit_input(input, dtype, *tensor_, settings_.binding);
  const auto worst =
      std::ranges::find(checked_.results, checked_.worst(), &InstructionResult::result);
  if (checked_.worst() <= ModelResult::Unchecked && fit.problems.empty() &&
      input.sizes != tensor_->sizes) {
    ask_runtime(input.sizes, fit);
  }
  if (checked_.worst() == ModelResult::Right) return fit;
  if (fit.remedy.empty()) fit.remedy = worst->remedy;
  const Instruction* const instruction = worst->instruction;
  (worst->fails() ? fit.problems : fit.doubts)
      .push_back(
          fmt::format("{}{}: {}. For more, run: layoutcheck check {}",
                      worst->fails() ? fmt::format("the method itself fails ({})", worst->result)
                                     : "the method was not all checked",
                      instruction != nullptr
                          ? fmt::format(", in {} at {}", instruction->name, place_of(*instruction))
                          : "",
                      worst->causes.front(), shell_word(settings_.file.string())));
  return fit;
}

}  // namespace layoutcheck
