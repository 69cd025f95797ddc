#include "fuzz/models/bundles.h"

#include <fmt/format.h>

#include "fuzz/models/output_judge.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {

RunComparison compare_with_bundle(std::span<const BundledCall> calls, const WholeRun& run,
                                  ScratchFolder& scratch) {
  OutputJudge::Settings settings{scratch.path(), "the bundled one", {}};
  std::vector<MethodInputs> inputs(calls.size());
  ExpectedCalls expected(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    settings.labels.push_back(fmt::format("in test case {}", i));
    for (const CallResult& input : calls[i].inputs) {
      inputs[i].emplace_back(scratch.add_input(input));
    }
    for (const CallResult& output : calls[i].outputs) {
      expected[i].outputs.push_back(scratch.add_input(output));
    }
  }
  OutputJudge judge(std::move(settings), std::move(expected));
  RunComparison compared = judge.judge(run.on_calls(scratch.path(), std::move(inputs)));
  // The file does not say which way a branch went.
  compared.covers_branches = false;
  if (compared.result() != ModelResult::Right) return compared;
  compared.found.causes = {counted(calls.size(), "test case") + " gave the bundled outputs"};
  if (calls.front().outputs.empty()) {
    compared.found = unchecked("the bundle holds no outputs to compare with", kPassSource);
  }
  for (std::size_t output = 0; output < calls.front().outputs.size(); ++output) {
    if (judge.is_telling(output, false)) continue;
    compared.found = unchecked(
        fmt::format("every element of bundled output {} is the same, so an error need not show",
                    output),
        "bundle a test case whose outputs vary");
  }
  return compared;
}

}  // namespace layoutcheck
