#include "fuzz/source/source_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {
namespace {

constexpr std::int64_t kMostInputElements = std::int64_t{1} << 26U;

std::pair<bool, bool> find_nan_and_infinity(const std::filesystem::path& folder,
                                            const ExpectedCall& call) {
  std::pair found(false, false);
  for (const TensorFile& file : call.outputs) {
    if (!is_floating(file.dtype)) continue;
    for (const double number : numbers_in(read_tensor(folder, file).data, file.dtype)) {
      found = {found.first || std::isnan(number), found.second || std::isinf(number)};
    }
  }
  return found;
}

}  // namespace

SourceRunner::SourceRunner(const ExportedProgram& source, SourceAdapter& adapter,
                           ScratchFolder& scratch, std::span<const Dims> bounds)
    : source_(source), adapter_(adapter), scratch_(scratch) {
  choose_calls(bounds);
  varying_ = find_varying(source, buffers_);
}

std::vector<TensorFile> SourceRunner::write_inputs(const PlannedCall& call, std::uint64_t seed) {
  std::vector<TensorFile> files;
  for (const CallResult& input : inputs_of(source_, call, adapter_.loaded().examples, seed)) {
    files.push_back(scratch_.add_input(input));
  }
  return files;
}

// An input is an index if PyTorch refuses it past some size. A package's operator may crash
// instead.
PlannedCall SourceRunner::plan_indices() {
  PlannedCall planned{InputValues::Indices};
  const auto is_checked = [](const std::string& op) {
    return std::ranges::any_of(
        std::array{"aten.", "higher_order.", "export.", "quantized_decomposed.", "torchao."},
        [&](const char* start) { return op.starts_with(start); });
  };
  std::vector<std::int64_t> ranges = index_ranges(source_);
  if (ranges.empty() || !std::ranges::all_of(source_.operators, is_checked)) return planned;
  ranges.push_back(ranges.back() + 1);
  const std::vector<CallResult>& examples = adapter_.loaded().examples;
  for (std::size_t input = 0; input < examples.size(); ++input) {
    if (examples[input].dtype != ScalarType::Long && examples[input].dtype != ScalarType::Int) {
      continue;
    }
    const auto is_taken = [&](std::int64_t range) {
      const std::array call{
          write_inputs({.values = InputValues::Indices, .ranges = {{input, range}}}, 0)};
      return adapter_.run(call, {}).front().error.empty();
    };
    if (is_taken(ranges.back())) continue;
    const auto refused = std::ranges::partition_point(ranges, is_taken);
    if (refused != ranges.begin()) planned.ranges[input] = *(refused - 1);
  }
  return planned;
}

void SourceRunner::choose_calls(std::span<const Dims> bounds) {
  auto plan = plan_calls(source_, bounds);
  if (const PlannedCall call = plan_indices(); !call.ranges.empty()) plan.push_back({call});
  const auto is_too_large = [&](const PlannedCall& call) {
    return !call.symbols.empty() &&
           std::ranges::any_of(sizes_of(source_, call), [](const Dims& sizes) {
             return rough_numel(sizes) > kMostInputElements;
           });
  };
  for (auto& tries : plan) skips_large_sizes_ |= std::erase_if(tries, is_too_large) > 0;
  std::erase_if(plan, std::ranges::empty);
  for (const std::vector<PlannedCall>& tries : plan) wanted_.push_back(tries[0]);
  ExpectedCalls answers;
  // A refused call may have left the buffers half written, so all are made again after any change.
  for (bool is_settled = false; !is_settled;) {
    calls_.clear();
    made_.clear();
    for (const std::vector<PlannedCall>& tries : plan) {
      made_.push_back(tries[0]);
      calls_.push_back(write_inputs(tries[0], calls_.size()));
    }
    answers = adapter_.run(calls_, {});
    if (!answers[0].error.empty()) {
      throw PythonError("PyTorch refuses the source's own example inputs: " + answers[0].error,
                        "save it with example inputs that it takes");
    }
    // A NaN or an overflow that only made-up values give means that they are not valid.
    const auto [may_be_nan, may_be_infinite] = find_nan_and_infinity(scratch_.path(), answers[0]);
    is_settled = true;
    for (std::size_t i = 1; i < plan.size(); ++i) {
      const auto [is_nan, is_infinite] = find_nan_and_infinity(scratch_.path(), answers[i]);
      if (answers[i].error.empty() && (may_be_nan || !is_nan) &&
          (may_be_infinite || !is_infinite)) {
        continue;
      }
      plan[i].erase(plan[i].begin());
      is_settled = false;
    }
    std::erase_if(plan, std::ranges::empty);
  }
  for (const ExpectedCall& answer : answers) {
    buffers_.insert(answer.buffer_names.begin(), answer.buffer_names.end());
    branches_.insert(answer.branches.begin(), answer.branches.end());
  }
  unused_expected_ = std::move(answers);
}

bool SourceRunner::has_other_sizes(std::size_t call) const {
  return !std::ranges::equal(calls_.at(call), calls_[0], {}, &TensorFile::sizes,
                             &TensorFile::sizes);
}

// A `cond` is two jumps. One inside another is not seen, and so is never covered.
bool SourceRunner::covers_branches(const Program& method) const {
  return std::ranges::count(method.instructions, InstructionKind::Jump, &Instruction::kind) <=
         std::ssize(branches_);
}

InstructionResult SourceRunner::judge_coverage(OutputJudge& judge) const {
  const std::vector<TensorFile>& outputs = judge.expected()[0].outputs;
  const Dims& values = source_.graph.outputs;
  if (outputs.empty() && buffers_.empty()) {
    return unchecked("it has no output to compare", "export it with an output");
  }
  double noise = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    // A call with other sizes is all that shows those sizes to be right.
    for (std::size_t call = 0; call < calls_.size(); ++call) {
      if (call == 0 || has_other_sizes(call)) noise = std::max(noise, judge.noise_of(call, i));
    }
    if (noise > kWidestNoise) {
      return unchecked(
          fmt::format("rounding or a random operator moves PyTorch's output {} by {:.0f}%, so an "
                      "error need not show in it",
                      i, 100 * noise),
          "make the model less sensitive, as by leaving some layers unquantized, and "
          "remove any random operator");
    }
    if (const std::size_t count = judge.count_never_numbers(i); count > 0) {
      return unchecked(fmt::format("PyTorch's output {} is NaN in {} on every input that was tried",
                                   i, counted(count, "element")),
                       "export it with example inputs for which the model is defined");
    }
    // A size, or an output that is made of constants alone, has been seen in full. The inputs that
    // the model writes come before its own outputs.
    const std::size_t from_last = outputs.size() - i;
    const bool is_fixed =
        from_last <= values.size() && !varying_[values[values.size() - from_last]];
    if (is_fixed || judge.is_telling(i, true)) continue;
    return unchecked(
        fmt::format("PyTorch's output {} is the same on every input that was tried, or within "
                    "rounding of it, so an error need not show in it",
                    i),
        "export it with real example inputs and weights, or return the values that this "
        "output is made from");
  }
  for (const auto& [node, way] : branches_) {
    if (branches_.contains({node, !way})) continue;
    return unchecked(fmt::format("the condition of {} was {} on every input that was tried, so its "
                                 "other branch was not compared",
                                 node, way),
                     "compare it on example inputs that take the other branch too, and then accept "
                     "both reports");
  }
  if (source_.takes_dynamic_numbers) {
    return unchecked("an input is a dynamic integer, and such an input is not varied",
                     "pass that number in a tensor");
  }
  if (skips_large_sizes_) {
    return unchecked("an input has over 2^26 elements at its upper bounds, so those were not tried",
                     "export it with lower bounds on its sizes");
  }
  if (const PlannedCall* const refused = find_untried_side(source_, wanted_, made_)) {
    return unchecked(
        fmt::format("its inputs are dynamic, but PyTorch gives no result {}, nor at any size "
                    "that was tried between those and the example's",
                    label_of(source_, *refused)),
        "export it with the ranges and multiples that its dims really take");
  }
  std::string shown =
      fmt::format("{} gave the outputs{} of PyTorch {}", counted(calls_.size(), "call"),
                  buffers_.empty() ? "" : " and buffers", adapter_.loaded().version);
  if (noise >= 0.01) shown += fmt::format(". Rounding alone moves them by {:.0f}%", 100 * noise);
  for (const PlannedCall& call : wanted_) {
    if (std::ranges::contains(made_, call.symbols, &PlannedCall::symbols)) continue;
    shown += ". PyTorch gives no result " + label_of(source_, call);
  }
  return {.causes = {std::move(shown)}};
}

RunComparison SourceRunner::judge(const Variant& variant, std::size_t calls,
                                  const std::function<MethodProgress(SourceAdapter::Calls)>& run) {
  const auto made = std::span(calls_).first(std::min(calls, calls_.size()));
  const bool is_whole = variant.cut.last.empty() && made.size() == calls_.size();
  auto known = std::exchange(unused_expected_, std::nullopt);
  std::vector<std::string> labels;
  for (const PlannedCall& call : std::span(made_).first(made.size())) {
    labels.push_back(label_of(source_, call));
  }
  OutputJudge judge({scratch_.path(), "PyTorch's", std::move(labels),
                     [&](int seed) { return adapter_.run(made, variant, seed); },
                     std::ranges::any_of(source_.graph.instructions, is_conversion)},
                    known && is_whole ? std::move(*known) : adapter_.run(made, variant));
  for (const ExpectedCall& call : judge.expected()) {
    if (!call.error.empty()) return {{RunState::Lacking, {}, "PyTorch refuses it: " + call.error}};
  }
  RunComparison compared = judge.judge(run(made));
  if (is_whole && compared.result() == ModelResult::Right) compared.found = judge_coverage(judge);
  scratch_.remove_results();
  return compared;
}

RunComparison SourceRunner::compare(const WholeRun& run, const Program& method,
                                    const Variant& variant, std::size_t calls) {
  RunComparison compared = judge(variant, calls, [&](SourceAdapter::Calls made) {
    std::vector<MethodInputs> inputs;
    for (const std::vector<TensorFile>& tensors : made) {
      MethodInputs& call = inputs.emplace_back();
      auto tensor = tensors.begin();
      for (const std::int64_t value : method.inputs) {
        const bool is_given = method.tensor_at(value) != nullptr && tensor != tensors.end();
        call.push_back(is_given ? std::optional(*tensor++) : std::nullopt);
      }
    }
    return run.on_calls(scratch_.path(), std::move(inputs));
  });
  compared.covers_branches = covers_branches(method);
  return compared;
}

RunComparison SourceRunner::compare_compiled(Backend backend, const Variant& variant,
                                             std::size_t calls) {
  return judge(variant, calls, [&](SourceAdapter::Calls made) {
    MethodProgress end{RunState::Finished};
    for (ExpectedCall& call : adapter_.run_compiled(made, variant, backend)) {
      if (!call.error.empty()) {
        end.state = call.lacks_tool ? RunState::Lacking : RunState::Refused;
        end.message = std::move(call.error);
        end.remedy = "install the C++ compiler that torch.compile needs";
        break;
      }
      end.calls.push_back({std::move(call.outputs), std::move(call.buffers)});
    }
    return end;
  });
}

}  // namespace layoutcheck
