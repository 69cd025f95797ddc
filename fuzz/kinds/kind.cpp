#include "fuzz/kinds/kind.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

// In the order of `AnyCase`.
constexpr std::array<const Kind& (*)(), std::variant_size_v<AnyCase>> kKinds{tensor_kind, call_kind,
                                                                             program_kind};

// The checkers have the same target, so the first one speaks for it.
class AnyChecker final : public Checker {
 public:
  AnyChecker(const Executors& executors, const Kind& expected) : device_(executors.device) {
    for (const auto kind : kKinds) {
      checkers_.push_back(kind().make_checker(executors));
      if (&kind() == &expected) expected_ = checkers_.back().get();
    }
  }

  bool is_outside() const override { return checkers_[0]->is_outside(); }
  void restart() override {
    for (const auto& checker : checkers_) checker->restart();
  }
  Trouble take_trouble(bool is_last) override { return checkers_[0]->take_trouble(is_last); }
  std::size_t batch_size() const override { return expected_->batch_size(); }
  void start() override { expected_->start(); }
  std::string target_version() const override {
    std::string version;
    for (const auto& checker : checkers_) {
      if (version.empty()) version = checker->target_version();
    }
    return version;
  }
  void shrink(const AnyCase& failing, const ShrinkJudge& judge) override {
    checkers_[failing.index()]->shrink(failing, judge);
  }

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override {
    for (CaseRun& case_run : case_runs) case_run.device = device_;
    while (!case_runs.empty()) {
      const std::size_t kind = case_runs.front().test.index();
      const auto end = std::ranges::find_if(
          case_runs, [&](const CaseRun& other) { return other.test.index() != kind; });
      checkers_[kind]->check({case_runs.begin(), end});
      case_runs = {end, case_runs.end()};
    }
  }

 private:
  Device device_;
  std::vector<std::unique_ptr<Checker>> checkers_;
  Checker* expected_ = nullptr;
};

std::optional<std::string> first_wrong_element(const Outcome& outcome, const Outcome& expected) {
  if (!outcome.elements || !expected.elements || !expected.sizes) return std::nullopt;
  const auto [found, wanted] = std::ranges::mismatch(*outcome.elements, *expected.elements);
  if (found == outcome.elements->end() || wanted == expected.elements->end()) return std::nullopt;
  Dims index = *expected.sizes;
  std::int64_t rest = found - outcome.elements->begin();
  for (std::int64_t& size_then_index : std::views::reverse(index)) {
    const std::int64_t size = std::max<std::int64_t>(size_then_index, 1);
    size_then_index = std::exchange(rest, rest / size) % size;
  }
  return fmt::format("element {} is {}, expected {}", index, *found, *wanted);
}

std::string field_text(const Outcome& outcome, std::string_view field) {
  std::string text;
  Outcome::for_each_member([&](std::string_view key, auto member) {
    if (key == field) text = dump(outcome.*member);
  });
  return text == "null" ? "not given" : text;
}

}  // namespace

const Kind& kind_of(const AnyCase& test) { return kKinds[test.index()](); }

std::unique_ptr<Checker> make_any_checker(const Executors& executors, const Kind& expected) {
  return std::make_unique<AnyChecker>(executors, expected);
}

Outcome without_elements(Outcome outcome) {
  outcome.elements.reset();
  outcome.call_results.clear();
  outcome.aborted.reset();
  return outcome;
}

std::string first_difference(const CaseRun& case_run, const Failure& failure) {
  const Kind& kind = kind_of(case_run.test);
  if (failure.symptom == Symptom::Refuses) {
    std::string why = kind.shown_outcome(case_run).message;
    if (case_run.grade.call_status == CallStatus::NotReached && !why.empty()) return why;
    return "the target refuses it" + (why.empty() ? "" : ": " + why);
  }
  if (failure.symptom == Symptom::Overflow) return "a signed integer overflowed";
  if (failure.symptom == Symptom::UnlistedDifference) {
    return "the rules and PyTorch differ here in a way that no listed difference covers";
  }
  if (failure.call == kWorker) return case_run.actual.message;
  if (failure.call == kPeer) return "the --against target " + case_run.expected.message;
  if (failure.field.empty()) return kind.fault_text(case_run, failure);
  if (failure.field == "digest" || failure.field == "elements") {
    if (auto element = first_wrong_element(case_run.actual, case_run.expected)) return *element;
  }
  if (failure.symptom == Symptom::Rejects && failure.field == "verdict") {
    const std::string& why = case_run.actual.message;
    return "the target refuses a valid case" + (why.empty() ? "" : ": " + why);
  }
  if (failure.symptom == Symptom::Accepts && failure.field == "verdict") {
    return fmt::format("the target accepts a case that it should refuse{}",
                       failure.reason ? fmt::format(": {}", *failure.reason) : "");
  }
  if (failure.field == "earlier_digests") return "the elements are wrong before the last step";
  return fmt::format(
      "{} {} {}, expected {}", failure.field, failure.field.ends_with("es") ? "are" : "is",
      field_text(case_run.actual, failure.field), field_text(case_run.expected, failure.field));
}

}  // namespace layoutcheck
