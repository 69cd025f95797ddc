#include "fuzz/models/model_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/grade/mismatch.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/models/advice.h"
#include "fuzz/models/delegates.h"
#include "fuzz/models/method_facts.h"
#include "fuzz/operators/catalog.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/explain/memory_plan.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using enum ModelResult;

constexpr std::string_view kInterrupted = "the check was interrupted";

std::vector<std::string> tensor_lines(const std::vector<const ModelTensor*>& tensors) {
  std::vector<std::string> lines;
  lines.reserve(tensors.size());
  for (const ModelTensor* const tensor : tensors) {
    lines.push_back(fmt::format("value {}: {}", tensor->index, tensor_text(*tensor)));
  }
  return lines;
}

// With no fixes yet. `is_about_layout` is set if the call fails, and its control does not.
InstructionResult result_of_call(const CaseRun& case_run, bool& is_about_layout) {
  const Grade& grade = case_run.grade;
  if (grade.call_status == CallStatus::Right) return {};
  if (!case_run.verdict()) return unchecked(kInterrupted, kPassSource);
  InstructionResult found = unchecked(call_kind().shown_outcome(case_run).message, kPassSource);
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
    found.remedy = kPassSource;
    found.causes = {both("has the same bytes as",
                         "If one is a view or reshape of the other, its elements are misplaced")};
  }
  return found;
}

template <class Item>
void add_new(std::vector<Item>& known, std::vector<Item> items) {
  for (Item& item : items) {
    if (!std::ranges::contains(known, item)) known.push_back(std::move(item));
  }
}

// Gathers what each check says of each instruction.
class Results {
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
    if (known.suspect.empty()) known.suspect = news.suspect;
    add_new(known.causes, std::move(news.causes));
    add_new(known.fixes, std::move(news.fixes));
  }

  void add_run(const MethodProgress& end, bool at_made_up_sizes) {
    if (end.state == RunState::Finished) return;
    if (end.state == RunState::Lacking) {
      return add(
          {}, unchecked((at_made_up_sizes ? "there was no whole run: " : "it was not compared: ") +
                            end.message,
                        end.remedy));
    }
    const auto position = position_of(method_, end);
    if (position && by_position_.contains(*position) && by_position_[*position].result >= Refused &&
        by_position_[*position].result <= Crash) {
      return;  // Its own call has said why.
    }
    InstructionResult found{
        .result = failure_of(end).value_or(Crash),
        .causes = {fmt::format("{} {}",
                               end.step || !end.calls.empty() ? "the whole run stops with"
                                                              : "the method does not load:",
                               end.message)}};
    if (position &&
        !std::ranges::all_of(tensors_of(method_, method_.instructions[*position]), is_row_major)) {
      found.fixes = {export_row_major()};
    } else if (position && fixes_dynamic_sizes(method_, method_.instructions[*position]) &&
               (at_made_up_sizes || !end.calls.empty())) {
      found.causes.emplace_back(kFixedSizes);
    }
    if (!end.step && end.calls.empty() && failure_of(end) &&
        std::ranges::contains(method_.instructions, InstructionKind::Delegate,
                              &Instruction::kind)) {
      found.causes.emplace_back(
          "a delegate is compiled as the method loads, and may have been given an operator that it "
          "cannot run");
      found.fixes = {keep_off_delegate()};
    }
    add(position, std::move(found));
  }

  /// A comparison decides what the other checks could not, but for a branch that it did not take.
  void add_comparison(const RunComparison& compared) {
    if (compared.result() == Unchecked && compared.end.state != RunState::Finished) return;
    const bool is_right = compared.result() == Right;
    std::optional<std::size_t> first_failure;
    for (auto& [position, known] : by_position_) {
      if (known.fails() && !first_failure) first_failure = position;
      if (known.result != Unchecked || !is_right) continue;
      if (compared.covers_branches || !is_in_branch(position)) {
        known = {known.instruction};
      } else {
        known.causes = {"no call that was compared is known to have taken its branch"};
        known.remedy = "compare on example inputs that take the other branch too";
      }
    }
    std::erase_if(by_position_,
                  [&](const auto& entry) { return !is_right && entry.second.result == Unchecked; });
    if (compared.found.fails() && first_failure) {
      add_new(by_position_[*first_failure].causes, compared.found.causes);
    } else if (!first_failure) {
      add({}, compared.found);
    }
  }

  std::vector<InstructionResult> in_order() && {
    const bool may_export_row_major = takes_other_orders(method_);
    std::vector<InstructionResult> results;
    for (auto& [position, result] : by_position_) {
      if (result.instruction != nullptr && result.tensors.empty()) {
        result.tensors = tensor_lines(tensors_of(method_, *result.instruction));
      }
      if (result.instruction != nullptr && result.fails()) {
        result.source = result.instruction->source;
        if (result.instruction->kind == InstructionKind::Kernel) {
          result.suspect = bare_name(result.instruction->name);
        }
      }
      if (!may_export_row_major) std::erase(result.fixes, export_row_major());
      // The advice that mends everything comes last.
      std::ranges::stable_partition(result.fixes,
                                    [](const ModelFix& fix) { return fix != export_row_major(); });
      results.push_back(std::move(result));
    }
    return results;
  }

 private:
  bool is_in_branch(std::size_t position) const {
    const auto before = std::span(method_.instructions).first(position);
    return std::ranges::any_of(before, [&](const Instruction& jump) {
      return jump.kind == InstructionKind::Jump && std::cmp_greater(jump.destination, position);
    });
  }

  const Program& method_;
  std::map<std::size_t, InstructionResult> by_position_;
};

void check_calls(const RunSettings& settings, const Program& method, Results& results) {
  const std::optional<Runtime>& runtime = settings.runtime;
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
  std::vector verdicts(distinct.size(), std::pair(unchecked(kInterrupted, kPassSource), false));
  if (runtime) {
    runtime->check_calls(distinct, settings.on_progress,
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
                                                       : kPassSource);
    for (std::size_t i = 0; made.call && i < made.tensors.size(); ++i) {
      found.tensors.push_back(
          fmt::format("{}: {}", tensor_name(*made.call, i), tensor_text(*made.tensors[i])));
    }
    results.add(made.position, std::move(found));
  }
}

}  // namespace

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
    return unchecked("it has no layout: only a delegate can read it", kPassSource);
  }
  const auto fault = find_length_fault(*entry.tensor, entry.bytes);
  InstructionResult found{.result = fault ? Wrong : Right, .tensors = {tensor_text(*entry.tensor)}};
  if (fault) found.causes = {*fault};
  return found;
}

MethodResult check_method(const RunSettings& settings, const std::filesystem::path& file,
                          const Program& method, const RunComparer& compare) {
  Results results(method);
  if (auto refusals = loader_refusals(method, settings.data); !refusals.empty()) {
    constexpr std::size_t kMostRefusals = 100;
    refusals.resize(std::min(refusals.size(), kMostRefusals));
    results.add({}, {.result = Refused, .causes = std::move(refusals)});
    return {&method, std::move(results).in_order()};
  }
  check_calls(settings, method, results);
  for (const MisplacedView& view : find_misplaced_views(method)) {
    results.add(view.reader, result_of_view(view));
  }
  const WholeRun run(settings, file, method);
  std::optional<RunComparison> compared;
  if (compare && !run.find_lack()) compared = compare(run);
  const MethodProgress end = compared ? compared->end : run.on_made_up_inputs();
  results.add_run(end, !compared);
  for (std::size_t position = 0; position < method.instructions.size(); ++position) {
    const Instruction& instruction = method.instructions[position];
    if (instruction.kind == InstructionKind::Delegate) {
      const bool is_last_run = position_of(method, end) == position;
      results.add(position, check_delegate(method, instruction,
                                           is_last_run ? failure_of(end) : std::nullopt));
    } else if (instruction.kind == InstructionKind::Kernel && settings.runtime &&
               !settings.runtime->has_kernel(instruction.name)) {
      results.add(position, unchecked("this runtime has no kernel for the operator", kLoadKernels));
    }
  }
  if (compared) results.add_comparison(*compared);
  return {&method, std::move(results).in_order(), end.state == RunState::Finished};
}

}  // namespace layoutcheck
