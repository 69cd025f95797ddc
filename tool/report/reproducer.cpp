#include "tool/report/reproducer.h"

#include <fmt/format.h>

#include "fuzz/operators/compare.h"
#include "tool/report/call_text.h"
#include "tool/report/finding_text.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

std::optional<ReproducerFile> reproducer_of(const Finding& finding) {
  const CaseRun& case_run = finding.case_run;
  const OperatorCall* const call = case_run.call();
  if (call == nullptr) return std::nullopt;
  const auto mismatch =
      compare_results(*find_operator(call->name), *call, case_run.actual, case_run.expected);
  // Just enough to pass over rounding, so that the program stops at the element that was reported.
  const double tolerance = mismatch ? mismatch->tolerance : 0;
  const std::string symptom = printable(first_difference(case_run, finding.failure));
  std::string summary = fmt::format("{} ({}): {}", call->name, layouts_text(*call),
                                    symptom.substr(0, symptom.find_first_of(";\n")));
  std::erase(summary, '\\');  // At the end of a C++ comment, it would swallow the next line.
  if (call->profile == Profile::PyTorch) {
    return {{".py", python_reproducer(*call, summary, tolerance)}};
  }
  return {{".cpp", cpp_reproducer(*call, summary, tolerance)}};
}

}  // namespace layoutcheck
