// The whole loop on one core, beside the reference alone on the same cases.

#include <benchmark/benchmark.h>

#include <utility>
#include <vector>

#include "fuzz/kinds/tensors/reference_checker.h"
#include "fuzz/run/block.h"
#include "fuzz/targets/core_target.h"

namespace layoutcheck {
namespace {

constexpr std::uint64_t kCases = 20'000;

void reference_calls_alone(benchmark::State& state, const Vocabulary& vocabulary) {
  const Generator generator(1, vocabulary);
  CoreTarget core;
  std::vector<std::pair<Case, DataUse>> cases;
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    // As in the loop, elements are read only where the target read them.
    const DataUse data = data_use_for(test, kDefaultMaxBytes);
    const Outcome outcome = core.run_one(test, data);
    cases.emplace_back(test,
                       outcome.digest || !outcome.earlier_digests.empty() ? data : DataUse::None);
  }
  reference::PyTorch pytorch;
  Outcome outcome;
  for ([[maybe_unused]] auto iteration : state) {
    for (const auto& [test, data] : cases) {
      pytorch.run(test, data, data == DataUse::None ? nullptr : &outcome);
    }
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{kCases});
}

void whole_loop(benchmark::State& state, const Vocabulary& vocabulary) {
  const CaseSource source = random_cases(Generator(1, vocabulary), UINT64_MAX);
  ReferenceChecker checker(std::make_shared<CoreTarget>());
  std::atomic<std::uint64_t> in_hand;
  BlockRunner runner(source, checker, in_hand);
  std::uint64_t first = 0;  // Always new cases, since the reference remembers some refusals.
  for ([[maybe_unused]] auto iteration : state) {
    if (!runner.run(first, first + kCases).failing.empty()) state.SkipWithError("a case failed");
    first += kCases;
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{kCases});
}

Vocabulary layouts_only() { return {.ops = {Op::Validate, Op::FromBlob}, .steps = {}}; }

BENCHMARK_CAPTURE(whole_loop, layouts, layouts_only());
BENCHMARK_CAPTURE(reference_calls_alone, layouts, layouts_only());
BENCHMARK_CAPTURE(whole_loop, all_ops, Vocabulary{});
BENCHMARK_CAPTURE(reference_calls_alone, all_ops, Vocabulary{});

}  // namespace
}  // namespace layoutcheck
