#include "tool/report/check_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "layoutcheck/formats/case_writer.h"
#include "tool/report/finding_text.h"

namespace layoutcheck {
namespace {

std::string title_of(const Origin& origin) {
  if (origin.name.empty()) return place_of(origin);
  return fmt::format("{} ({})", place_of(origin), origin.name);
}

std::string verdict_of(const CheckResult& result) {
  const Outcome& outcome = result.trial.outcome;
  const Judgement& judgement = result.trial.judgement;
  std::string text(name_of(outcome.verdict.value_or(Verdict::Skipped)));
  if (outcome.verdict == Verdict::Accept || outcome.verdict == Verdict::Reject) text += "ed";
  if (outcome.step.value_or(0) > 0) text += fmt::format(" at step {}", outcome.step.value_or(0));
  if (outcome.reason) text += fmt::format(": {}", *outcome.reason);
  if (outcome.verdict == Verdict::Reject && !result.fails) text += ", as expected";
  if (result.fit) {
    text += result.fit->problems.empty() ? ", and the model reads it correctly"
                                         : ", but the model will not read it correctly";
  }
  if (judgement.failure || judgement.hazard) {
    text += fmt::format(" [{}: {}]", judgement.grade(), judgement.class_name());
  }
  return text;
}

std::vector<std::string> hints_of(const CheckResult& result) {
  const Explanation& explanation = result.explanation;
  std::vector<std::string> hints = result.faults;
  if (!explanation.cause.empty()) hints.push_back(explanation.cause);
  if (result.fit) {
    hints.insert(hints.end(), result.fit->problems.begin(), result.fit->problems.end());
  }
  hints.insert(hints.end(), explanation.warnings.begin(), explanation.warnings.end());
  for (const Fix& fix : explanation.fixes) {
    hints.push_back(fmt::format("{} ({})", fix.advice, fix.copies ? "copies" : "no copy"));
  }
  return hints;
}

std::string json_fit(const InputFit& fit) {
  std::string members = fmt::format(R"("fits":{})", fit.problems.empty());
  if (fit.misplaced) {
    const auto count = fit.misplaced->count;
    members +=
        fmt::format(R"(,"misplaced":{},"first_misplaced":[{}])",
                    count ? std::to_string(*count) : "null", fmt::join(fit.misplaced->first, ","));
  }
  return fmt::format(R"(,"model":{{{}}})", members);
}

void print_json(const CheckResult& result, std::uint64_t number) {
  const Explanation& explanation = result.explanation;
  const Judgement& judgement = result.trial.judgement;
  const auto as_object = [](const Fix& fix) {
    return fmt::format(R"({{"advice":{},"copies":{},"case":{}}})", json_string(fix.advice),
                       fix.copies, to_json(fix.fixed));
  };
  const auto as_string = [](Trait trait) { return fmt::format("\"{}\"", trait); };
  const std::vector<std::string> hints = hints_of(result);
  const std::vector<Trait> traits =
      explanation.anatomy ? explanation.anatomy->traits : std::vector<Trait>{};
  fmt::print(
      R"({{"name":{},"case":{},"outcome":{},"pytorch":{},"grade":"{}","class":{},"hints":[{}],"traits":[{}],"fixes":[{}]{}}})"
      "\n",
      json_string(result.origin.name.empty() ? fmt::format("case {}", number) : result.origin.name),
      to_json(result.trial.test), outcome_json(result.trial.outcome), to_json(result.pytorch),
      judgement.grade(),
      judgement.class_name().empty() ? "null" : json_string(judgement.class_name()),
      fmt::join(hints | std::views::transform(json_string), ","),
      fmt::join(traits | std::views::transform(as_string), ","),
      fmt::join(explanation.fixes | std::views::transform(as_object), ","),
      result.fit ? json_fit(*result.fit) : "");
}

}  // namespace

void CheckReport::print_text(const CheckResult& result, bool in_detail) const {
  const Case& test = result.trial.test;
  const bool has_warning = result.trial.judgement.hazard || !result.explanation.warnings.empty();
  const Tone tone = result.fails ? Tone::Bad : has_warning ? Tone::Warning : Tone::Good;
  fmt::print("{}: {}{} in {}: {}\n", printable(title_of(result.origin)),
             test.dtype ? fmt::format("{} ", *test.dtype) : "", test.sizes, test.profile,
             paint(tone, verdict_of(result)));
  if (in_detail || result.fails || options_.map) {
    fmt::print("{}\n", layout_detail(result, options_.map, true));
  } else {
    for (const std::string& warning : result.explanation.warnings) {
      fmt::print("  warning: {}\n", warning);
    }
  }
}

void CheckReport::add(CheckResult result) {
  tally_.add(result.trial);
  if (result.fails) ++failures_;
  if (ci_) {
    const auto passed =
        result.trial.judgement.checked ? CiItem::Result::Passed : CiItem::Result::Skipped;
    const std::string detail =
        verdict_of(result) +
        (result.fails ? "\n" + layout_detail(result, options_.map, false) : "");
    ci_->add({result.fails ? CiItem::Result::Failed : passed,
              result.origin.name.empty() ? place_of(result.origin) : result.origin.name, detail,
              result.origin});
  } else if (options_.format == Format::Json) {
    print_json(result, tally_.cases);
  } else if (tally_.cases == 1) {
    first_ = std::move(result);
  } else {
    if (const auto first = std::exchange(first_, std::nullopt)) print_text(*first, false);
    print_text(result, false);
  }
}

void CheckReport::add_unreadable(const Origin& origin, const std::string& cause) {
  if (ci_) ci_->add({CiItem::Result::Unreadable, place_of(origin), cause, origin});
}

void CheckReport::finish() {
  const std::string summary =
      fmt::format("{} layouts: {} accepted, {} rejected, {} with a hazard; {} failed",
                  with_commas(tally_.cases), with_commas(tally_.verdicts[Verdict::Accept]),
                  with_commas(tally_.verdicts[Verdict::Reject]),
                  with_commas(tally_.grades[Grade::Hazard]), with_commas(failures_));
  if (ci_) {
    ci_->finish(summary, clock_.seconds());
  } else if (first_) {
    print_text(*first_, true);
  } else if (options_.format == Format::Text && tally_.cases > 0) {
    fmt::print("{}\n", paint(failures_ > 0 ? Tone::Bad : Tone::Good, summary));
  }
}

}  // namespace layoutcheck
