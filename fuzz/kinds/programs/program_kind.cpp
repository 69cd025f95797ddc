#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fuzz/compare/outputs.h"
#include "fuzz/kinds/calls/text.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/kinds/programs/cause.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/kinds/programs/program_checker.h"
#include "fuzz/kinds/programs/script.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/program_memory.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

const ProgramCase& program_in(const AnyCase& test) { return std::get<ProgramCase>(test); }

std::string inputs_text(const ProgramCase& program, std::size_t call) {
  std::vector<std::string> parts;
  for (std::int64_t value = 0; const ProgramInput& input : program.inputs_of(call)) {
    parts.push_back(
        fmt::format("{} = {}{}", value_name(program, value++), tensor_text(input.tensor),
                    input.shares ? " in the memory of " + value_name(program, *input.shares) : ""));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string result_name(const CaseRun& case_run, std::size_t result) {
  const ProgramCase& program = program_in(case_run.test);
  const auto first = result_names(program, case_run.backend.value(), 0);
  if (result < first.size()) return first[result];
  return "in the second call, " +
         result_names(program, case_run.backend.value(), 1).at(result - first.size());
}

std::string wrong_result_text(const CaseRun& case_run, const WrongResult& wrong) {
  const CallResult& actual = case_run.actual.call_results[wrong.result];
  const CallResult& expected = case_run.expected.call_results[wrong.result];
  const std::string name = result_name(case_run, wrong.result);
  if (wrong.is_shape) {
    return fmt::format("{} is {}{}, and eager PyTorch's is {}{}", name, actual.dtype, actual.sizes,
                       expected.dtype, expected.sizes);
  }
  return fmt::format("{} differs from eager PyTorch's: {}", name,
                     difference_text(actual, expected, {.number = wrong.number}));
}

// Wide enough for rounding, and narrow enough for the error that was seen.
std::string tolerance_of(const CaseRun& failing) {
  const auto& wrong = failing.grade.wrong_result;
  const bool is_coarse =
      program_in(failing.test).quantize ||
      std::ranges::contains(failing.expected.call_results, ScalarType::Half, &CallResult::dtype);
  double tolerance = is_coarse ? 0.05 : 0.001;
  if (wrong && !wrong->is_shape) {
    const auto number = [&](const Outcome& outcome) {
      const CallResult& result = outcome.call_results[wrong->result];
      return numbers_in(result.data, result.dtype)[wrong->number];
    };
    tolerance =
        std::fmin(tolerance, std::abs(number(failing.actual) - number(failing.expected)) / 2);
  }
  return fmt::format("rtol=0, atol={:.1g}", tolerance);
}

std::string_view layout_text(const Grade& grade) {
  if (grade.is_about_layout) {
    return *grade.is_about_layout
               ? "yes: it is right if each input is row-major, in memory of its own"
               : "no: it also fails with row-major tensors";
  }
  return grade.call_status == CallStatus::WrongRowMajor
             ? "perhaps: it also fails with row-major inputs, but a node makes another layout"
             : "not known: no row-major form of it was compared";
}

// A graph of operators, which an exporter or a compiler must compute as eager PyTorch does.
class ProgramKind final : public Kind {
 public:
  std::unique_ptr<Checker> make_checker(const Executors& with) const override {
    return std::make_unique<ProgramChecker>(with.python, with.aten);
  }

  std::string_view last_call(const AnyCase&) const override { return "program"; }

  std::string_view cause(const AnyCase& test) const override {
    static std::set<std::string> causes;
    return *causes.insert(cause_of(program_in(test))).first;
  }

  void cut_to(const Failure&, AnyCase&) const override {}
  bool shrinks_to_other_calls() const override { return true; }
  bool is_slow() const override { return true; }

  // Each passing program costs a compile in every run, so only each operator and each other part
  // of a cause gets one.
  void list_traits(const CaseRun& passing, const TraitSink& add) const override {
    for (const auto& letters : cause(passing.test) | std::views::split('+')) {
      const std::string_view part(letters);
      if (!part.contains('.')) add(false, {std::hash<std::string_view>{}(part)});
    }
  }

  std::string text(const AnyCase& test) const override {
    const ProgramCase& program = program_in(test);
    std::string text =
        fmt::format("{}; {}", inputs_text(program, 0), fmt::join(node_lines(program), "; "));
    if (!program.second_call.empty()) text += "; and again with " + inputs_text(program, 1);
    if (program.quantize) text += fmt::format("; in {}", *program.quantize);
    return text + (program.backward ? "; and backward" : "");
  }

  std::string heading(const AnyCase& test, std::string_view runtime) const override {
    return fmt::format("{}{}{}", text(test), runtime.empty() ? "" : " in ", runtime);
  }

  Outcome shown_outcome(const CaseRun& case_run) const override {
    Outcome shown{.verdict = case_run.verdict(), .message = case_run.actual.message};
    const Grade& grade = case_run.grade;
    if (grade.wrong_result) {
      shown.message = wrong_result_text(case_run, *grade.wrong_result);
    } else if (grade.excuse == Excuse::NoClearValues) {
      shown.message = "rounding moves its results so far that an error in them need not show";
    } else if (grade.stage) {
      shown.message = fmt::format("the {} stage ends with {}", *grade.stage, shown.message);
    } else if (grade.failure && shown.message.empty()) {
      shown.message = "it gives another count of results than eager PyTorch";
    }
    return shown;
  }

  std::string fault_text(const CaseRun& case_run, const Failure&) const override {
    return shown_outcome(case_run).message;
  }

  std::vector<std::pair<std::string_view, std::string>> rows(
      const CaseRun& failing) const override {
    return {{"program", text(failing.test)}, {"layout", std::string(layout_text(failing.grade))}};
  }

  std::size_t count_short_rows() const override { return 2; }

  // The program has run on ATen in a child, so it will not crash here.
  Sketch sketch(const CaseRun& failing) const override {
    const ProgramCase& program = program_in(failing.test);
    Outcome values;
    const std::vector<Dims> strides = run_on_aten(program, 0, values);
    if (values.verdict != Verdict::Accept) return {};
    Sketch sketch;
    const auto connect = [&](std::size_t from) {
      const CallResult& value = values.call_results[from];
      sketch.edges.push_back(
          {from, sketch.nodes.size(),
           fmt::format("{}{} {}", value.dtype, value.sizes,
                       layout_kind(LayoutArgs{value.sizes, {}, strides[from]}))});
    };
    for (std::int64_t input = 0; input < std::ssize(program.inputs); ++input) {
      sketch.nodes.push_back({value_name(program, input)});
    }
    for (const ProgramNode& node : program.nodes) {
      std::ranges::for_each(operands_of(node), connect);
      sketch.nodes.push_back({node.name});
    }
    for (const std::int64_t output : program.outputs) {
      connect(output);
      sketch.nodes.push_back({"output"});
    }
    if (const auto& wrong = failing.grade.wrong_result;
        wrong && wrong->result < program.outputs.size()) {
      sketch.nodes[program.outputs[wrong->result]].is_wrong = true;
    }
    return sketch;
  }

  std::optional<Reproducer> reproducer(const CaseRun& failing, const Failure& failure,
                                       bool is_steady) const override {
    if (!is_steady || !failing.backend) return std::nullopt;
    const std::string summary =
        fmt::format("With {}, {}", *failing.backend, first_difference(failing, failure));
    const auto check = [&](const Script::Comparison& comparison) {
      return fmt::format("torch.testing.assert_close({}, {}, {}, equal_nan=True)",
                         comparison.actual, comparison.expected, tolerance_of(failing));
    };
    return {{"PyTorch",
             python_file(script_of(program_in(failing.test), *failing.backend), summary, check),
             ".py"}};
  }
};

}  // namespace

const Kind& program_kind() {
  static const ProgramKind kKind;
  return kKind;
}

}  // namespace layoutcheck
