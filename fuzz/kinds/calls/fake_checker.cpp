#include "fuzz/kinds/calls/fake_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "fuzz/compare/results.h"
#include "fuzz/kinds/calls/shrink.h"
#include "fuzz/kinds/programs/script.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/preconditions.h"
#include "fuzz/operators/strides.h"

namespace layoutcheck {
namespace {

ProgramCase program_of(const OperatorCall& call) {
  ProgramCase program{.nodes = {{call.name, call.args}}};
  for (const CallTensor& tensor : call.tensors) program.inputs.push_back({tensor});
  return program;
}

// No stride of an empty tensor leads to an element, and nor does that of a dim of size 1.
bool has_strides_of(const ScriptResult::Tensor& predicted, const ScriptResult::Tensor& real) {
  return real.sizes.contains(0) ||
         std::ranges::all_of(Dims::iota(real.sizes.size()), [&](std::int64_t dim) {
           return real.sizes[dim] == 1 || predicted.strides[dim] == real.strides[dim];
         });
}

}  // namespace

bool makes_its_results(const Operator& op) {
  return op.schema.returns_tensors && op.schema.out.empty() &&
         std::ranges::none_of(op.schema.args, &reference::Parameter::is_written);
}

std::string fake_reproducer(const OperatorCall& call, std::string_view summary) {
  return python_file(script_of(program_of(call), Backend::Fake), summary,
                     [](const Script::Comparison& comparison) {
                       return fmt::format(
                           "for fake, real in zip({}, {}, strict=True):\n"
                           "    assert fake.shape == real.shape, (fake.shape, real.shape)\n"
                           "    dims = [dim for dim in range(real.dim()) if real.size(dim) > 1 and "
                           "real.numel() > 0]\n"
                           "    assert all(fake.stride(dim) == real.stride(dim) for dim in dims), "
                           "(fake.stride(), real.stride())",
                           comparison.actual, comparison.expected);
                     });
}

std::optional<ProgramCase> FakeChecker::prepare(CaseRun& case_run) {
  const OperatorCall& call = case_run.call();
  const Operator& op = *find_operator(call.name);
  if (!op.exclusion.empty()) return set_aside(case_run, Excuse::Excluded, "");
  if (!makes_its_results(op)) {
    return set_aside(case_run, Excuse::Declined,
                     "the operator makes no tensor for fake tensors to predict");
  }
  const auto is_rare = [](const CallTensor& tensor) {
    return layout_kind(tensor) > LayoutKind::Overlapping;
  };
  if (std::ranges::any_of(call.tensors, is_rare)) {
    return set_aside(case_run, Excuse::Declined, "it takes no far, conjugate or negative tensor");
  }
  if (find_broken_precondition(op, control_of(op, call))) {
    return set_aside(case_run, Excuse::BrokenPrecondition, "");
  }
  return program_of(call);
}

void FakeChecker::compare(const ScriptResult& result, CaseRun& case_run) {
  const auto& [predicted, real, unused] = result.comparisons[0];
  Grade& grade = case_run.grade = {.checked = true, .call_status = CallStatus::Right};
  if (predicted.size() != real.size()) grade.failure = {Symptom::WrongShape};
  for (std::size_t i = 0; i < real.size() && !grade.failure; ++i) {
    if (predicted[i].sizes != real[i].sizes) {
      grade.failure = {.symptom = Symptom::WrongShape, .field = "sizes"};
    } else if (!has_strides_of(predicted[i], real[i])) {
      grade.failure = {.symptom = Symptom::WrongLayout, .field = "strides"};
    }
    case_run.actual.sizes = predicted[i].sizes;
    case_run.actual.strides = predicted[i].strides;
    case_run.expected.sizes = real[i].sizes;
    case_run.expected.strides = real[i].strides;
  }
  if (!grade.failure) return;
  grade.call_status = CallStatus::Wrong;
  // A kernel may take arguments that it should refuse, and then read past them.
  const OperatorCall& call = case_run.call();
  OperatorCall control = control_of(*find_operator(call.name), call);
  const Outcome first = aten_->run_call(control);
  control.filler = kOtherFiller;
  if (first.verdict == Verdict::Accept && depends_on_filler(first, aten_->run_call(control))) {
    set_aside(case_run, Excuse::ReadsPast, "");
  }
}

void FakeChecker::shrink(const AnyCase& failing, const ShrinkJudge& judge) {
  shrink_call(std::get<OperatorCall>(failing), *aten_, judge);
}

}  // namespace layoutcheck
