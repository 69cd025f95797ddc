#include "fuzz/models/model_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "fuzz/grade/mismatch.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/models/advice.h"
#include "fuzz/models/delegates.h"
#include "fuzz/operators/catalog.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/explain/memory_plan.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using enum ModelResult;

constexpr std::string_view kInterrupted = "the check was interrupted";
constexpr std::string_view kNoAdapter = "there is no ExecuTorch adapter";
constexpr std::string_view kBuildAdapter = "run `layoutcheck build-adapter`";

InstructionResult unchecked(std::string_view cause, std::string_view remedy) {
  return {.result = Unchecked, .causes = {std::string(cause)}, .remedy = std::string(remedy)};
}

MethodProgress lacking(std::string_view cause, std::string_view remedy) {
  return {RunState::Lacking, {}, std::string(cause), std::string(remedy)};
}

bool is_row_major(const ModelTensor* tensor) { return std::ranges::is_sorted(tensor->dim_order); }

std::vector<const ModelTensor*> tensors_of(const Program& method, const Instruction& instruction) {
  std::vector<const ModelTensor*> tensors;
  for (const std::int64_t arg : instruction.args) {
    for (const ModelTensor* const tensor : method.tensors_in(arg)) {
      // An output is listed again as what the kernel returns.
      if (tensors.empty() || tensors.back() != tensor) tensors.push_back(tensor);
    }
  }
  return tensors;
}

std::vector<std::string> tensor_lines(const std::vector<const ModelTensor*>& tensors) {
  std::vector<std::string> lines;
  lines.reserve(tensors.size());
  for (const ModelTensor* const tensor : tensors) {
    lines.push_back(fmt::format("value {}: {}", tensor->index, tensor_text(*tensor)));
  }
  return lines;
}

// Whether any input, weight or buffer is not row-major.
bool takes_other_orders(const Program& method) {
  // Buffers are listed before the inputs, whether or not they have data.
  const std::int64_t last_input = method.inputs.empty() ? -1 : std::ranges::max(method.inputs);
  const auto is_given = [&](const ModelTensor& tensor) {
    return tensor.index <= last_input || tensor.has_data();
  };
  return std::ranges::any_of(method.tensors, [&](const ModelTensor& tensor) {
    return !is_row_major(&tensor) && is_given(tensor);
  });
}

// With no fixes yet. `is_about_layout` is set if the call fails, and its control does not.
InstructionResult result_of_call(const CaseRun& case_run, bool& is_about_layout) {
  const Grade& grade = case_run.grade;
  if (grade.call_status == CallStatus::Right) return {};
  if (!case_run.verdict()) return unchecked(kInterrupted, kCompareByHand);
  InstructionResult found = unchecked(call_kind().shown_outcome(case_run).message, kCompareByHand);
  if (grade.call_status == CallStatus::Refused) {
    found.result = case_run.actual.aborted ? Crash : Refused;
  } else if (grade.failure && grade.failure->symptom == Symptom::Hang) {
    found = unchecked("the kernel did not end within --run-time", kRaiseRunTime);
  } else if (grade.failure) {
    found.result = find_fault(case_run.actual) ? Crash : Wrong;
    found.causes = {call_kind().fault_text(case_run, *grade.failure)};
  }
  is_about_layout = found.fails() && grade.call_status != CallStatus::WrongRowMajor;
  return found;
}

void add_fixes(const InstructionCall& made, InstructionResult& found) {
  if (has_own_output_order(made.call.value())) {
    found.causes.emplace_back(
        "the exporter gives this operator's output another dim order even if its inputs are "
        "row-major, and no fix is known");
  } else {
    found.fixes = fixes_for_call(made);
  }
}

InstructionResult result_of_view(const MisplacedView& misplaced) {
  const ViewFault fault = misplaced.fault;
  const auto both = [&](std::string_view relation, std::string_view rest) {
    return fmt::format("value {}, {}, {} value {}, {}. {}", misplaced.view->index,
                       tensor_text(*misplaced.view), relation, misplaced.source->index,
                       tensor_text(*misplaced.source), rest);
  };
  InstructionResult found{.result = Wrong, .fixes = fixes_for_view(misplaced)};
  if (fault == ViewFault::OtherOrder) {
    found.causes = {both(
        "is a view of",
        "The exporter removed the view, and the two orders put the elements in different places")};
  } else if (fault == ViewFault::SourceIsElsewhere) {
    found.causes = {both("is a view of",
                         "The exporter removed the view, and planned it at an address that the "
                         "branch does not write")};
  } else {
    found.result = Unchecked;
    found.remedy = kCompareByHand;
    found.causes = {both("has the same bytes as",
                         "If one is a view or reshape of the other, its elements are misplaced")};
  }
  return found;
}

bool is_dynamic(const ModelTensor* tensor) {
  return tensor != nullptr && tensor->dynamism != Dynamism::Static;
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

// A tensor that has no memory unless the app gives it some, through `Method::get_attribute`.
const ModelTensor* find_unplanned_buffer(const Program& method) {
  std::set<std::int64_t> supplied(method.inputs.begin(), method.inputs.end());
  supplied.insert(method.outputs.begin(), method.outputs.end());
  for (const Instruction& instruction : method.instructions) {
    if (instruction.kind == InstructionKind::Move || instruction.name.contains("::et_view")) {
      if (!instruction.args.empty()) supplied.insert(instruction.args.back());
    }
  }
  const auto found = std::ranges::find_if(method.tensors, [&](const ModelTensor& tensor) {
    return !tensor.place && !tensor.has_data() && !tensor.sizes.contains(0) &&
           !supplied.contains(tensor.index);
  });
  return found == method.tensors.end() ? nullptr : &*found;
}

// Why a failed run may be the fault of the inputs or buffers that were made up for it.
std::optional<std::string> find_excuse(const Program& method, std::optional<std::size_t> position,
                                       bool at_bounds) {
  if (const ModelTensor* const buffer = find_unplanned_buffer(method)) {
    return fmt::format("without value {}, a buffer that the app supplies,", buffer->index);
  }
  const auto is_dynamic_input = [&](std::int64_t value) {
    return is_dynamic(method.tensor_at(value));
  };
  if (at_bounds && std::ranges::count_if(method.inputs, is_dynamic_input) > 1) {
    return "with every dynamic input at its bounds, which the model may not allow,";
  }
  if (position && checks_inputs(method, method.instructions[*position], at_bounds)) {
    return "on made-up inputs, which may be to blame,";
  }
  return std::nullopt;
}

// After a jump, the count of steps is no longer the position.
std::optional<std::size_t> position_of(const Program& method, const MethodProgress& end) {
  if (!end.step || *end.step < 0 || *end.step >= std::ssize(method.instructions)) {
    return std::nullopt;
  }
  const auto done = std::span(method.instructions).first(*end.step);
  if (std::ranges::contains(done, InstructionKind::Jump, &Instruction::kind)) return std::nullopt;
  return done.size();
}

std::optional<ModelResult> failure_of(const MethodProgress& end) {
  if (end.state == RunState::Refused) return Refused;
  return end.state == RunState::Crashed ? std::optional(Crash) : std::nullopt;
}

}  // namespace

// Gathers what each check says of each instruction.
class ModelChecker::Results {
 public:
  explicit Results(const Program& method) : method_(method) {}

  /// Without a position it is about the method.
  void add(std::optional<std::size_t> position, InstructionResult news) {
    InstructionResult& known = by_position_[position.value_or(method_.instructions.size())];
    if (position) known.instruction = &method_.instructions[*position];
    if (known.tensors.empty() || (news.result > known.result && !news.tensors.empty())) {
      known.tensors = news.tensors;
    }
    // Why it could not be checked in one way is of no use once it fails in another.
    if (news.fails() != known.fails()) {
      if (known.fails()) return;
      known.causes.clear();
      known.fixes.clear();
    }
    known.result = std::max(known.result, news.result);
    if (known.remedy.empty()) known.remedy = news.remedy;
    for (const auto list : {&InstructionResult::causes, &InstructionResult::fixes}) {
      for (std::string& text : news.*list) {
        if (!std::ranges::contains(known.*list, text)) (known.*list).push_back(std::move(text));
      }
    }
  }

  void add_run(const MethodProgress& end) {
    if (end.state == RunState::Finished) return;
    if (end.state == RunState::Lacking) {
      return add({}, unchecked("there was no whole run: " + end.message, end.remedy));
    }
    const auto position = position_of(method_, end);
    if (position && by_position_.contains(*position) && by_position_[*position].result >= Refused &&
        by_position_[*position].result <= Crash) {
      return;  // Its own call has said why.
    }
    InstructionResult found{
        .result = failure_of(end).value_or(Crash),
        .causes = {fmt::format(
            "{} {}",
            end.step ? "the whole run stops with" : "the method does not load:", end.message)}};
    if (position &&
        !std::ranges::all_of(tensors_of(method_, method_.instructions[*position]), is_row_major)) {
      found.fixes = {export_row_major()};
    }
    add(position, std::move(found));
  }

  std::vector<InstructionResult> in_order() && {
    const bool may_export_row_major = takes_other_orders(method_);
    std::vector<InstructionResult> results;
    for (auto& [position, result] : by_position_) {
      if (result.instruction != nullptr && result.tensors.empty()) {
        result.tensors = tensor_lines(tensors_of(method_, *result.instruction));
      }
      if (!may_export_row_major) std::erase(result.fixes, export_row_major());
      // The advice that mends everything comes last.
      std::ranges::stable_partition(
          result.fixes, [](const std::string& fix) { return fix != export_row_major(); });
      results.push_back(std::move(result));
    }
    return results;
  }

 private:
  const Program& method_;
  std::map<std::size_t, InstructionResult> by_position_;
};

std::string place_of(const Instruction& instruction) {
  return fmt::format("{}:{}", instruction.chain, instruction.index);
}

ModelResult MethodResult::worst() const {
  return results.empty()
             ? Right
             : std::ranges::max(results | std::views::transform(&InstructionResult::result));
}

InstructionResult explain_failure(const MethodResult& checked, const Instruction& instruction) {
  const Program& method = *checked.method;
  const auto known =
      std::ranges::find(checked.results, &instruction, &InstructionResult::instruction);
  if (known != checked.results.end() && known->fails()) return *known;
  InstructionResult found{.instruction = &instruction, .result = Refused};
  const auto tensors = tensors_of(method, instruction);
  found.tensors = known != checked.results.end() ? known->tensors : tensor_lines(tensors);
  if (std::ranges::all_of(tensors, is_row_major)) {
    found.causes = {
        "its tensors are all row-major, so no dim order is to blame. The log's earlier lines may "
        "say what is"};
  } else if (known != checked.results.end() && known->result == Right) {
    found.causes = {
        "this runtime's kernel takes these dim orders, so the log's version of ExecuTorch, or its "
        "input, may be to blame"};
  } else {
    found.causes = {"a tensor that is not row-major is the likely cause"};
    for (const InstructionCall& made : calls_to_check(method)) {
      if (&method.instructions[made.position] == &instruction && made.call &&
          !has_own_output_order(*made.call)) {
        found.fixes = fixes_for_call(made);
      }
    }
  }
  return found;
}

InstructionResult check_entry(const DataEntry& entry) {
  if (!entry.tensor) {
    return unchecked("it has no layout: only a delegate can read it", kCompareByHand);
  }
  const auto fault = find_length_fault(*entry.tensor, entry.bytes);
  InstructionResult found{.result = fault ? Wrong : Right, .tensors = {tensor_text(*entry.tensor)}};
  if (fault) found.causes = {*fault};
  return found;
}

void ModelChecker::check_calls(const Program& method, Results& results) const {
  const std::optional<Runtime>& runtime = settings_.runtime;
  std::vector<InstructionCall> calls = calls_to_check(method);
  std::vector<OperatorCall> distinct;
  std::map<std::string, std::size_t> by_text;
  for (InstructionCall& made : calls) {
    if (!made.call || !runtime || !runtime->has_kernel(made.call->name)) continue;
    std::string text = dump(*made.call);
    if (by_text.contains(text)) continue;
    try {
      distinct.push_back(runtime->within_limit(*made.call));
      by_text.emplace(std::move(text), distinct.size() - 1);
    } catch (const InputError& error) {
      made.call = std::unexpected(error.what());
    }
  }
  std::vector verdicts(distinct.size(), std::pair(unchecked(kInterrupted, kCompareByHand), false));
  if (runtime) {
    runtime->check_calls(distinct, settings_.on_progress,
                         [&](std::size_t i, const CaseRun& case_run) {
                           verdicts[i].first = result_of_call(case_run, verdicts[i].second);
                         });
  }
  const auto result_of = [&](const InstructionCall& made) {
    auto [found, is_about_layout] = verdicts[by_text.at(dump(made.call.value()))];
    if (is_about_layout) add_fixes(made, found);
    return found;
  };
  for (const InstructionCall& made : calls) {
    const std::string& name = method.instructions[made.position].name;
    if (runtime && !runtime->has_kernel(name)) continue;
    InstructionResult found =
        !runtime    ? unchecked(kNoAdapter, kBuildAdapter)
        : made.call ? result_of(made)
                    : unchecked(made.call.error(), find_operator(name) == nullptr
                                                       ? "declare the operator with --schemas"
                                                       : kCompareByHand);
    for (std::size_t i = 0; made.call && i < made.tensors.size(); ++i) {
      found.tensors.push_back(
          fmt::format("{}: {}", tensor_name(*made.call, i), tensor_text(*made.tensors[i])));
    }
    results.add(made.position, std::move(found));
  }
}

std::optional<MethodProgress> ModelChecker::find_lack(const Program& method) const {
  if (!settings_.runs_methods) return lacking("--no-run was given", "leave out --no-run");
  if (!settings_.runtime) return lacking(kNoAdapter, kBuildAdapter);
  const auto is_external = [](const ModelTensor& tensor) {
    return tensor.external_name.has_value();
  };
  if (settings_.data.empty() && std::ranges::any_of(method.tensors, is_external)) {
    return lacking("its weights are in a data file", kPassData);
  }
  for (const Instruction& instruction : method.instructions) {
    if (instruction.kind == InstructionKind::Kernel &&
        !settings_.runtime->has_kernel(instruction.name)) {
      return lacking("this runtime has no kernel for " + instruction.name, kLoadKernels);
    }
  }
  return std::nullopt;
}

MethodProgress ModelChecker::run(const std::filesystem::path& file, const Program& method,
                                 std::optional<std::int64_t> resized_input,
                                 const Dims& sizes) const {
  if (auto lack = find_lack(method)) return std::move(*lack);
  const auto run_with = [&](std::int64_t integer) {
    return settings_.runtime.value().run({file.string(), method.name, settings_.data_paths,
                                          settings_.memory_bytes, integer, resized_input, sizes},
                                         method.instructions.size(), settings_.on_progress);
  };
  MethodProgress end = run_with(0);
  const bool has_failed = failure_of(end).has_value();
  // The file does not say that a delegate has external weights, and XNNPACK crashes without them.
  const bool may_lack_weights =
      method.delegate_weights.empty() &&
      std::ranges::contains(method.instructions, InstructionKind::Delegate, &Instruction::kind);
  if (end.state == RunState::Crashed && !end.step && settings_.data.empty() && may_lack_weights) {
    return lacking(std::string(kLacksWeights) + end.message, kPassData);
  }
  // The fault may be that of the inputs: 0 is a valid index, and 1 a valid divisor or length.
  const bool takes_integers = std::ranges::any_of(method.inputs, [&](std::int64_t value) {
    const ModelTensor* const input = method.tensor_at(value);
    return input != nullptr && !is_floating(input->dtype);
  });
  if (has_failed && end.step && takes_integers) {
    MethodProgress again = run_with(1);
    if (again.state == RunState::Finished) return again;
    if (again.step != end.step) {
      return lacking("no valid integer inputs were found. With zeros it stops with " + end.message,
                     kCompareByHand);
    }
    end.message += " (with integer inputs of all 0, and of all 1)";
  }
  const auto position = position_of(method, end);
  const auto excuse =
      has_failed && end.step ? find_excuse(method, position, !resized_input) : std::nullopt;
  if (!excuse) return end;
  const Instruction* const instruction = position ? &method.instructions[*position] : nullptr;
  return lacking(
      fmt::format(
          "{} {} stops with {}", *excuse,
          instruction != nullptr ? instruction->name + " at " + place_of(*instruction) : "it",
          end.message),
      kCompareByHand);
}

MethodResult ModelChecker::check(const std::filesystem::path& file, const Program& method) const {
  Results results(method);
  if (auto refusals = loader_refusals(method, settings_.data); !refusals.empty()) {
    constexpr std::size_t kMostRefusals = 100;
    refusals.resize(std::min(refusals.size(), kMostRefusals));
    results.add({}, {.result = Refused, .causes = std::move(refusals)});
    return {&method, std::move(results).in_order()};
  }
  check_calls(method, results);
  for (const MisplacedView& view : find_misplaced_views(method)) {
    results.add(view.reader, result_of_view(view));
  }
  const MethodProgress end = run(file, method);
  results.add_run(end);
  for (std::size_t position = 0; position < method.instructions.size(); ++position) {
    const Instruction& instruction = method.instructions[position];
    if (instruction.kind == InstructionKind::Delegate) {
      const bool is_last_run = position_of(method, end) == position;
      results.add(position, check_delegate(method, instruction,
                                           is_last_run ? failure_of(end) : std::nullopt));
    } else if (instruction.kind == InstructionKind::Kernel && settings_.runtime &&
               !settings_.runtime->has_kernel(instruction.name)) {
      results.add(position, unchecked("this runtime has no kernel for the operator", kLoadKernels));
    }
  }
  return {&method, std::move(results).in_order(), end.state == RunState::Finished};
}

}  // namespace layoutcheck
