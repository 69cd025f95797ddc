#include <fmt/format.h>

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/call_checker.h"
#include "fuzz/kinds/calls/fake_checker.h"
#include "fuzz/kinds/calls/reproducer.h"
#include "fuzz/kinds/calls/text.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/probes.h"
#include "fuzz/operators/special_values.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {
namespace {

// All of a small result, and of a large one the numbers from the wrong one on.
ExpectedNumbers numbers_near(const ResultMismatch& mismatch, const Outcome& expected) {
  constexpr std::size_t kMostNumbers = 64;
  ExpectedNumbers near;
  std::size_t wrong = mismatch.deviation.number;
  for (std::size_t i = 0; i < expected.call_results.size(); ++i) {
    const CallResult& result = expected.call_results[i];
    if (i == mismatch.result) wrong += near.numbers.size();
    std::ranges::copy(numbers_in(result.data, result.dtype), std::back_inserter(near.numbers));
  }
  if (near.numbers.size() <= kMostNumbers) return near;
  const auto rest = std::span(near.numbers).subspan(wrong);
  return {
      wrong, {rest.begin(), rest.begin() + std::min<std::ptrdiff_t>(std::ssize(rest), 4)}, false};
}

// A kernel may have a path for each window that models use. Any other call gives the same digest.
std::size_t window_digest(const Operator& op, const OperatorCall& call) {
  Digester hash;
  for (const std::string_view name : {"kernel_size", "stride", "padding"}) {
    const auto position = op.position_of(name);
    const auto* const list = position ? call.args[*position].as<Argument::List>() : nullptr;
    if (list == nullptr || list->empty() || list->front() != list->back()) return 0;
    if (const auto* const size = list->front().as<std::int64_t>()) hash.add(*size);
  }
  return std::to_underlying(hash.digest());
}

// One call of an operator, which is compared with its row-major control.
class CallKind final : public Kind {
 public:
  std::unique_ptr<Checker> make_checker(const Executors& with) const override {
    if (with.python && with.python->backend() == Backend::Fake) {
      return std::make_unique<FakeChecker>(with.python, with.aten);
    }
    // ATen is no reference for itself, and the built-in library has no operators.
    const bool has_reference = with.peer ? with.peer->is_outside() : !with.target_is_aten;
    const auto& reference = with.peer ? with.peer : with.aten;
    return std::make_unique<CallChecker>(with.target, has_reference ? reference : nullptr,
                                         with.aten);
  }

  std::string_view last_call(const AnyCase& test) const override {
    return operator_of(test).name();
  }
  std::size_t weight(const AnyCase& test) const override {
    return weight_of(std::get<OperatorCall>(test));
  }

  // The exporter turns every call into an `out=` one, so ExecuTorch's kernels are all alike.
  std::optional<Exposure> exposure(const AnyCase& test) const override {
    if (profile_of(test) != Profile::PyTorch) return std::nullopt;
    return operator_of(test).exposure();
  }

  void cut_to(const Failure& failure, AnyCase& test) const override {
    if (failure.is_row_major) test = control_of(operator_of(test), std::get<OperatorCall>(test));
  }

  std::optional<SupportCell> cell_of(const AnyCase& test) const override {
    const auto& call = std::get<OperatorCall>(test);
    return {
        {call.name, layout_kind(call), call.tensors.empty() ? 0 : call.tensors[0].sizes.size()}};
  }

  // A known finding covers its whole operator, so such an operator gets the fine traits too.
  void list_traits(const CaseRun& passing, const TraitSink& add) const override {
    const OperatorCall& call = passing.call();
    // Fake tensors take a hundred times as long, so one call of an operator has to do, unless it
    // has a finding.
    if (passing.backend) {
      add(false, {'f'});
      return add(true, {'k', index_of(layout_kind(call))});
    }
    // Every job runs a baseline's cases before its own, so none may be slow or long.
    constexpr std::int64_t kHeaviest = 8;
    const auto is_long = [](const CallTensor& tensor) { return tensor.elements.size() > 128; };
    if (weight_of(call) > kHeaviest || std::ranges::any_of(call.tensors, is_long)) return;
    if (weight_of(call) <= 2) add(false, {'l', count_elements(call) > 8192 ? 1U : 0U});
    add(true, {'p', window_digest(operator_of(passing.test), call)});
    add(true, {'s', count_bits(count_elements(call)) / 4, index_of(layout_kind(call))});
    const std::size_t inputs = count_inputs(call);
    if (inputs > 0 && inputs < call.tensors.size()) {
      // A reduction has code of its own for long sums.
      const std::int64_t results =
          std::max<std::int64_t>(rough_numel(call.tensors[inputs].sizes), 1);
      add(true, {'r', count_bits(rough_numel(call.tensors[0].sizes) / results) / 2});
    }
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const CallTensor& tensor = call.tensors[i];
      const std::size_t kind = index_of(layout_kind(tensor));
      const std::size_t dtype = index_of(tensor.dtype);
      // One element is right in any layout.
      if (rough_numel(tensor.sizes) < 2) continue;
      if (i == 0) add(false, {'d', dtype});
      if (const auto kinds = special_values_in(tensor); kinds.count() == 1) {
        add(true, {'v', kinds.to_ulong()});
      }
      if (kind == index_of(LayoutKind::RowMajor)) continue;
      const std::size_t role = i >= inputs ? 2 : i > 0 ? 1 : 0;
      add(false, {'k', kind, role});
      // Channels-last images and volumes have kernels of their own.
      const std::size_t is_volume =
          kind == index_of(LayoutKind::ChannelsLast) && tensor.sizes.size() == 5 ? 1 : 0;
      if (i == 0) add(false, {'e', kind, dtype, is_volume});
      const std::size_t is_whole = tensor.sizes.contains(1) ? 0 : 1;
      add(true, {'w', kind, role, tensor.sizes.size(), is_whole});
      add(true, {'t', kind, dtype, is_whole});
      add(true, {'n', kind, count_bits(std::ranges::max(tensor.sizes))});
    }
    add(false, {'k', index_of(layout_kind(call))});
  }

  // Format 2 may have saved PyTorch's overrun of its own memory as a wrong result, and a long write
  // past an output as a crash.
  Symptom former_symptom(const AnyCase& test, Symptom symptom) const override {
    if (symptom == Symptom::WritesOutside) return Symptom::Crash;
    const bool is_overrun = profile_of(test) == Profile::PyTorch && symptom == Symptom::Crash;
    return is_overrun ? Symptom::WrongElements : symptom;
  }

  std::string text(const AnyCase& test) const override {
    return call_text(std::get<OperatorCall>(test));
  }
  std::string heading(const AnyCase& test, std::string_view runtime) const override {
    return fmt::format("{}{}{}", text(test), runtime.empty() ? "" : " in ", runtime);
  }
  std::string layouts_text(const AnyCase& test) const override {
    return laid_out_tensors(std::get<OperatorCall>(test));
  }

  Outcome shown_outcome(const CaseRun& case_run) const override {
    Outcome shown = case_run.grade.excuse ? Outcome{.verdict = case_run.verdict()}
                                          : without_elements(case_run.actual);
    shown.message = judgement_text(case_run);
    return shown;
  }

  std::string fault_text(const CaseRun& case_run, const Failure& failure) const override {
    const Outcome& actual = case_run.actual;
    const std::string start = failure.is_row_major ? "even row-major, " : "";
    const auto name = [&](auto tensor) { return tensor_name(case_run.call(), tensor.value_or(0)); };
    if (failure.symptom == Symptom::WritesOutside) {
      return start + "it writes outside " + name(actual.wrote_outside);
    }
    if (failure.symptom == Symptom::ReadsOutside) {
      return "it reads past the end of " + name(actual.read_outside);
    }
    if (failure.symptom == Symptom::ChangesInput) {
      return start + "it changes its input " + name(actual.changed_input);
    }
    return start + (actual.verdict == Verdict::Accept ? "" : "the target ") +
           judgement_text(case_run);
  }

  std::vector<std::pair<std::string_view, std::string>> rows(
      const CaseRun& failing) const override {
    return {{"call", text(failing.test)}, {"case", dump(failing.test)}};
  }

  std::optional<Reproducer> reproducer(const CaseRun& failing, const Failure& failure,
                                       bool is_steady) const override {
    // One call does not show a refusal to be wrong.
    if (!is_steady || failure.symptom == Symptom::Refuses) return std::nullopt;
    const OperatorCall& call = failing.call();
    const std::string symptom = printable(first_difference(failing, failure));
    if (failing.backend == Backend::Fake) {
      const std::string summary = fmt::format("With fake tensors, for {}, {}", call.name, symptom);
      return {{"PyTorch", fake_reproducer(call, summary), ".py"}};
    }
    Demonstration shown{.call = call,
                        .summary = fmt::format("{} ({}): {}", call.name, laid_out_tensors(call),
                                               symptom.substr(0, symptom.find_first_of(";\n")))};
    std::erase(shown.summary, '\\');  // At the end of a C++ comment, it would swallow a line.
    // Just enough to pass over rounding, so that the program stops at the element that was
    // reported.
    const ResultMismatch mismatch =
        compare_results(operator_of(failing.test), call, failing.actual, failing.expected);
    shown.tolerance = mismatch.deviation.allowed;
    shown.device = failing.device;
    shown.reads_outside = failure.symptom == Symptom::ReadsOutside;
    if (failure.is_row_major) shown.expected = numbers_near(mismatch, failing.expected);
    if (call.profile == Profile::PyTorch) return {{"PyTorch", python_reproducer(shown), ".py"}};
    return {{"C++", cpp_reproducer(shown), ".cpp"}};
  }

 private:
  static const Operator& operator_of(const AnyCase& test) {
    return *find_operator(std::get<OperatorCall>(test).name);
  }
};

}  // namespace

const Kind& call_kind() {
  static const CallKind kKind;
  return kKind;
}

}  // namespace layoutcheck
