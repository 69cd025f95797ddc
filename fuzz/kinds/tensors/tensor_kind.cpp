#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/kinds/tensors/cpp_lines.h"
#include "fuzz/kinds/tensors/peer_checker.h"
#include "fuzz/kinds/tensors/python_lines.h"
#include "fuzz/kinds/tensors/reference_checker.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

// An op that makes a tensor, and the steps that follow it.
class TensorKind final : public Kind {
 public:
  std::unique_ptr<Checker> make_checker(const Executors& with) const override {
    if (with.peer) return std::make_unique<PeerChecker>(with.target, with.peer, with.max_bytes);
    return std::make_unique<ReferenceChecker>(with.target, with.max_bytes);
  }

  bool add_implied_fields(const AnyCase& test, Outcome& outcome) const override {
    if (!outcome.overflow) outcome.overflow = false;
    if (outcome.verdict != Verdict::Accept) return true;
    if (!outcome.storage_offset) outcome.storage_offset = 0;
    if (!outcome.dtype) outcome.dtype = std::get<Case>(test).dtype_or_default();
    if (!outcome.device) outcome.device = Device{};
    if (!outcome.nbytes && outcome.numel) {
      outcome.nbytes = saturating_multiply(*outcome.numel, item_size(*outcome.dtype));
    }
    if (!outcome.range && outcome.elements && !outcome.elements->empty()) {
      const auto [least, most] = std::ranges::minmax(*outcome.elements);
      outcome.range = {least, most};
    }
    return true;
  }

  std::string_view last_call(const AnyCase& test) const override {
    return std::get<Case>(test).last_call();
  }
  std::size_t count_steps(const AnyCase& test) const override {
    return std::get<Case>(test).then.size();
  }
  void cut_to(const Failure& failure, AnyCase& test) const override {
    std::get<Case>(test).then.resize(failure.steps);
  }
  bool shrinks_to_other_calls() const override { return true; }

  // The first part tells one sort of trait from another.
  void list_traits(const CaseRun& passing, const TraitSink& add) const override {
    const Case& test = passing.tensor_case();
    const Outcome& expected = passing.expected;
    if (expected.verdict == Verdict::Reject) {
      return add(false,
                 {'r', index_of(expected.reason.value_or(Reason{})), index_of(test.profile)});
    }
    const Dims& sizes = expected.sizes ? *expected.sizes : test.sizes;
    const bool has_own_strides =
        !(test.then.empty() ? test.strides : test.then.back().strides).empty();
    const bool is_permuted = !std::ranges::is_sorted(
        expected.strides ? *expected.strides : test.strides, std::greater{});
    constexpr std::size_t kHighRank = 6;
    const auto bit = [](bool is_set) { return is_set ? 1UZ : 0UZ; };
    add(false, {'l', std::min(sizes.size(), kHighRank), bit(is_permuted)});
    add(false, {'s', bit(has_own_strides), bit(sizes.contains(0)), bit(sizes.contains(1))});
    add(false, {'n', count_bits(rough_numel(sizes)) / 8});
    add(false,
        {'d', index_of(expected.dtype.value_or(test.dtype_or_default())), bit(test.is_typed())});
    add(false, {'p', index_of(test.profile)});
  }

  std::optional<Outcome> expect_of(const CaseRun& case_run, const Failure& failure) const override {
    // A refusal would be right too, so the case has no one outcome to expect.
    if (case_run.grade.difference == Difference::BeyondPyTorch) return std::nullopt;
    // A round trip's expectation is about the trip, and not the case.
    const bool is_about_case = failure.call.empty() || failure.call == last_call(case_run.test);
    Outcome expect = without_elements(case_run.expected);
    if (!is_about_case || expect.verdict >= Verdict::Unsupported || expect == Outcome{}) return {};
    expect.message.clear();
    if (failure.symptom == Symptom::Overflow) expect.overflow = false;
    return expect;
  }

  // A refusal that shrank to more than a scalar shows that the scalar was accepted.
  std::optional<AnyCase> barest_case(const AnyCase& any, Symptom symptom) const override {
    const Case& test = std::get<Case>(any);
    if (test.sizes.empty() || !test.then.empty() || symptom != Symptom::Rejects) return {};
    return Case{.profile = test.profile, .op = test.op};
  }

  std::string text(const AnyCase& test) const override { return dump(test); }
  std::string heading(const AnyCase& any, std::string_view) const override {
    const Case& test = std::get<Case>(any);
    return fmt::format(FMT_COMPILE("{}{}[{}] in {}"), test.dtype ? name_of(*test.dtype) : "",
                       test.dtype ? " " : "", fmt::join(test.sizes, ", "), name_of(test.profile));
  }
  Outcome shown_outcome(const CaseRun& case_run) const override {
    if (case_run.grade.excuse) return {.verdict = case_run.verdict()};
    return without_elements(case_run.actual);
  }
  std::string fault_text(const CaseRun& case_run, const Failure& failure) const override {
    return (failure.call.empty() ? "the target " : "") + case_run.actual.message;
  }

  std::vector<std::pair<std::string_view, std::string>> rows(
      const CaseRun& failing) const override {
    std::vector<std::pair<std::string_view, std::string>> rows{{"case", dump(failing.test)}};
    if (const auto& failure = failing.grade.failure) {
      Outcome outcome = shown_outcome(failing);
      if (failure->field.empty()) outcome.message.clear();  // The finding's first line has it.
      rows.emplace_back("outcome", dump(outcome));
    }
    if (failing.expected != Outcome{}) {
      rows.emplace_back("expected", dump(without_elements(failing.expected)));
    }
    return rows;
  }

  std::optional<Reproducer> reproducer(const CaseRun& failing, const Failure&,
                                       bool) const override {
    const Case& test = failing.tensor_case();
    if (test.profile == Profile::PyTorch) return {{"PyTorch", python_lines(test)}};
    return {{"C++", cpp_lines(test)}};
  }
};

}  // namespace

const Kind& tensor_kind() {
  static const TensorKind kKind;
  return kKind;
}

}  // namespace layoutcheck
