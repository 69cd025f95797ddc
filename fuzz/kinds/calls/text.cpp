#include "fuzz/kinds/calls/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/compare/results.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/preconditions.h"
#include "fuzz/operators/special_values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

std::string argument_text(const Argument& argument, const OperatorCall& call) {
  return std::visit(
      [&]<class Value>(const Value& value) -> std::string {
        if constexpr (std::same_as<Value, std::monostate>) {
          return "None";
        } else if constexpr (std::same_as<Value, TensorId>) {
          return tensor_text(call[value]);
        } else if constexpr (std::same_as<Value, Argument::List>) {
          const auto text_of = [&](const Argument& entry) { return argument_text(entry, call); };
          return fmt::format("[{}]", fmt::join(value | std::views::transform(text_of), ", "));
        } else {
          return dump(value);
        }
      },
      argument.value);
}

std::string special_values_text(SpecialValues kinds) {
  std::vector<std::string_view> words;
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds[kind]) words.push_back(word_list("nan", "inf", "-inf", "-0")[kind]);
  }
  return fmt::format("{}", fmt::join(words, " and "));
}

std::string answer_text(const Outcome& outcome) {
  return outcome.message.empty() ? std::string(name_of(outcome.verdict.value_or(Verdict::Skipped)))
                                 : outcome.message;
}

std::string excuse_text(const CaseRun& case_run, Excuse excuse) {
  const Operator& op = *find_operator(case_run.call().name);
  switch (excuse) {
    case Excuse::NoOperators: return no_operators_cause(case_run.actual);
    case Excuse::Declined: return answer_text(case_run.actual);
    case Excuse::RefusesControl:
      return "the target refuses the call even row-major: " + answer_text(case_run.actual);
    case Excuse::Excluded: return "the operator is excluded: " + std::string(op.exclusion);
    case Excuse::BrokenPrecondition:
      return std::string(find_broken_precondition(op, control_of(op, case_run.call())).value());
    case Excuse::ReferenceRefuses:
      if (case_run.backend) return case_run.actual.message;
      return "the reference refuses the call even row-major: " + answer_text(case_run.expected);
    case Excuse::ResizesOutput: return "an output does not have the sizes of the result";
    case Excuse::ReadsPast:
      return "even row-major, the result is not repeatable, or depends on bytes outside the "
             "tensors";
    case Excuse::NoClearValues:
      return "no values that were tried give a result which is clearly right or clearly wrong";
    case Excuse::PeerDeclines:
    case Excuse::NoTrip: return "";
  }
  std::unreachable();
}

}  // namespace

std::string judgement_text(const CaseRun& case_run) {
  const Grade& grade = case_run.grade;
  if (grade.excuse) return excuse_text(case_run, *grade.excuse);
  if (const auto& wrong = grade.wrong_result) {
    return fmt::format(
        "{}{}{}", wrong->probe, wrong->probe.empty() ? "" : ", ",
        describe_mismatch(case_run.call(), case_run.actual, case_run.expected, *wrong));
  }
  const bool lacks_results = grade.failure && grade.failure->symptom == Symptom::WrongShape;
  return lacks_results ? "it gives fewer results than the call has outputs"
                       : case_run.actual.message;
}

std::string no_operators_cause(const Outcome& description) {
  const bool says_why = !description.message.empty() && description.verdict != Verdict::Reject;
  return "the target takes no operator calls: " +
         (says_why ? description.message : "pass --target executorch or --target libtorch");
}

std::string tensor_text(const CallTensor& tensor) {
  std::string text = fmt::format("{}{}", tensor.dtype, tensor.sizes);
  if (!tensor.dim_order.empty()) text += fmt::format(" in order {}", tensor.dim_order);
  if (!tensor.strides.empty()) text += fmt::format(" with strides {}", tensor.strides);
  if (tensor.storage_offset != 0) text += fmt::format(" at offset {}", tensor.storage_offset);
  if (tensor.is_conjugate) text += " with the conjugate bit";
  if (tensor.is_negative) text += " with the negative bit";
  if (tensor.is_fenced) text += " before an unreadable page";
  if (const auto kinds = special_values_in(tensor); kinds.any()) {
    text += " holding " + special_values_text(kinds);
  }
  return text;
}

std::string call_text(const OperatorCall& call) {
  const reference::OperatorSchema& schema = find_operator(call.name)->schema;
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.args[i] != schema.args[i].default_value) {
      arguments.push_back(schema.args[i].name + "=" + argument_text(call.args[i], call));
    }
  }
  for (std::size_t i = 0; i < call.out.size(); ++i) {
    arguments.push_back(schema.out[i].name + "=" + argument_text(call.out[i], call));
  }
  return fmt::format("{}({}){}", call.name, fmt::join(arguments, ", "),
                     call.threads > 1 ? fmt::format(" on {} threads", call.threads) : "");
}

std::string laid_out_tensors(const OperatorCall& call) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (layout_kind(call.tensors[i]) != LayoutKind::RowMajor) names.push_back(tensor_name(call, i));
  }
  return names.empty() ? "row-major"
                       : fmt::format("{}: {}", fmt::join(names, ", "), layout_kind(call));
}

}  // namespace layoutcheck
