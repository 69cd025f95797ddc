#include "tool/report/reproducer.h"

#include <fmt/format.h>

#include "fuzz/compare/results.h"
#include "fuzz/operators/values.h"
#include "tool/report/call_text.h"
#include "tool/report/finding_text.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

std::optional<ReproducerFile> reproducer_of(const Finding& finding) {
  const CaseRun& case_run = finding.case_run;
  const OperatorCall* const call = case_run.call();
  // One call shows neither a refusal to be wrong, nor a failure that needs a sequence.
  if (call == nullptr || finding.way.is_intermittent || finding.way.symptom == Symptom::Refuses) {
    return std::nullopt;
  }
  const std::string symptom = printable(first_difference(case_run, finding.failure));
  Demonstration shown{.call = *call,
                      .summary = fmt::format("{} ({}): {}", call->name, layouts_text(*call),
                                             symptom.substr(0, symptom.find_first_of(";\n")))};
  std::erase(shown.summary, '\\');  // At the end of a C++ comment, it would swallow the next line.
  // Just enough to pass over rounding, so that the program stops at the element that was reported.
  shown.tolerance =
      compare_results(*find_operator(call->name), *call, case_run.actual, case_run.expected)
          .deviation.allowed;
  if (finding.failure.is_row_major) {
    std::vector<double>& expected = shown.expected.emplace();
    for (const CallResult& result : case_run.expected.call_results) {
      std::ranges::copy(numbers_in(result.data, result.dtype), std::back_inserter(expected));
    }
  }
  if (call->profile == Profile::PyTorch) return {{".py", python_reproducer(shown)}};
  return {{".cpp", cpp_reproducer(shown)}};
}

}  // namespace layoutcheck
