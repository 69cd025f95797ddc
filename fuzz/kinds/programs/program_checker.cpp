#include "fuzz/kinds/programs/program_checker.h"

#include <algorithm>

#include "fuzz/compare/outputs.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/kinds/programs/script.h"
#include "fuzz/kinds/programs/shrink.h"
#include "fuzz/kinds/programs/trace.h"
#include "fuzz/operators/layouts.h"

namespace layoutcheck {
namespace {

// Of the narrowest type that it computes in.
double epsilon_of_program(const ProgramCase& program, const ProgramTrace& trace) {
  double epsilon = program.quantize ? 0x1p-7 : 0;
  for (std::size_t value = program.inputs.size(); const ProgramNode& node : program.nodes) {
    epsilon = std::max(epsilon, epsilon_of(trace[value++].dtype));
    for (const std::int64_t operand : operands_of(node)) {
      epsilon = std::max(epsilon, epsilon_of(trace[operand].dtype));
    }
  }
  return epsilon;
}

std::optional<std::string_view> find_nothing_to_compare(const ProgramCase& program,
                                                        const ProgramTrace& trace) {
  const auto is_float = [&](std::int64_t value) { return is_floating(trace[value].dtype); };
  if (program.backward && std::ranges::none_of(program.outputs, is_float)) {
    return "no output has a gradient";
  }
  const auto is_changed = [&](std::int64_t input) { return is_written(program, input); };
  if (program.outputs.empty() &&
      std::ranges::none_of(Dims::iota(program.inputs.size()), is_changed)) {
    return "it has no output, and writes no input";
  }
  return std::nullopt;
}

std::vector<CallResult> nudged_like(const ScriptResult::Comparison& comparison,
                                    std::size_t result) {
  std::vector<CallResult> nudged;
  for (const ScriptResult::Tensors& tensors : comparison.nudged) {
    if (result < tensors.size() && tensors[result].sizes == comparison.expected[result].sizes) {
      nudged.emplace_back(static_cast<const CallResult&>(tensors[result]));
    }
  }
  return nudged;
}

void grade_result(const CallResult& actual, const CallResult& expected,
                  std::span<const CallResult> nudged, double epsilon, CaseRun& case_run) {
  Grade& grade = case_run.grade;
  WrongResult wrong{.result = case_run.actual.call_results.size(), .is_shape = true};
  case_run.actual.call_results.push_back(actual);
  case_run.expected.call_results.push_back(expected);
  if (grade.failure) return;
  Symptom symptom = actual.sizes != expected.sizes ? Symptom::WrongShape : Symptom::WrongDtype;
  if (actual.sizes == expected.sizes && actual.dtype == expected.dtype) {
    const OutputRuling ruled = rule_on_output(actual, expected, nudged, epsilon);
    if (ruled.ruling == Ruling::Undecided) {
      grade = {.call_status = CallStatus::Undecided, .excuse = Excuse::NoClearValues};
    }
    if (ruled.ruling != Ruling::Wrong) return;
    symptom = Symptom::WrongElements;
    wrong = {wrong.result, ruled.number};
  }
  grade = {.checked = true,
           .failure = {{symptom}},
           .call_status = CallStatus::Wrong,
           .wrong_result = wrong};
}

}  // namespace

std::optional<ProgramCase> ProgramChecker::prepare(CaseRun& case_run) {
  const auto& program = std::get<ProgramCase>(case_run.test);
  if (const auto cause = find_unsupported(program, python_->backend())) {
    return set_aside(case_run, Excuse::Declined, *cause);
  }
  const auto trace = trace_program(program, *aten_);
  if (!trace) return set_aside(case_run, Excuse::ReferenceRefuses, trace.error());
  if (const auto cause = find_nothing_to_compare(program, *trace)) {
    return set_aside(case_run, Excuse::Declined, *cause);
  }
  return program;
}

void ProgramChecker::compare(const ScriptResult& result, CaseRun& case_run) {
  const auto& program = std::get<ProgramCase>(case_run.test);
  const auto trace = trace_program(program, *aten_);
  if (!trace) return void(set_aside(case_run, Excuse::ReferenceRefuses, trace.error()));
  const double epsilon = epsilon_of_program(program, *trace);
  case_run.grade = {.checked = true, .call_status = CallStatus::Right};
  for (const ScriptResult::Comparison& comparison : result.comparisons) {
    if (comparison.actual.size() != comparison.expected.size()) {
      case_run.grade = {
          .checked = true, .failure = {{Symptom::WrongShape}}, .call_status = CallStatus::Wrong};
      return;
    }
    for (std::size_t i = 0; i < comparison.actual.size(); ++i) {
      grade_result(comparison.actual[i], comparison.expected[i], nudged_like(comparison, i),
                   epsilon, case_run);
    }
  }
}

// With row-major inputs, a view or a convolution may still make another layout inside the program.
void ProgramChecker::run_control(CaseRun& failing) {
  ProgramCase program = std::get<ProgramCase>(failing.test);
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    edit_input(program, i, [](ProgramInput& input) {
      make_row_major(input.tensor);
      input.shares.reset();
    });
  }
  const bool lays_out_inside = std::ranges::any_of(program.nodes, [](const ProgramNode& node) {
    return operator_of(node).has(Fact::ChangesLayout) || operator_of(node).schema.returns_view;
  });
  const CaseRun control =
      program == std::get<ProgramCase>(failing.test) ? failing : check_one(program);
  if (control.grade.call_status == CallStatus::Right) {
    failing.grade.is_about_layout = true;
  } else if (control.grade.failure) {
    failing.grade.call_status = CallStatus::WrongRowMajor;
    if (!lays_out_inside) failing.grade.is_about_layout = false;
  }
}

void ProgramChecker::run_and_grade(std::span<CaseRun> case_runs) {
  ScriptChecker::run_and_grade(case_runs);
  for (CaseRun& case_run : case_runs) {
    if (case_run.lists_elements && case_run.grade.failure) run_control(case_run);
  }
}

void ProgramChecker::shrink(const AnyCase& failing, const ShrinkJudge& judge) {
  shrink_program(std::get<ProgramCase>(failing), *aten_, judge);
}

}  // namespace layoutcheck
