#pragma once

#include <set>
#include <string>
#include <vector>

#include "fuzz/models/output_judge.h"
#include "fuzz/source/call_plan.h"
#include "fuzz/source/source_adapter.h"

namespace layoutcheck {

/// Compares what was made of a source with eager PyTorch, always on the same calls. Each member may
/// throw as the adapter does.
class SourceRunner {
 public:
  static constexpr std::size_t kAllCalls = -1;

  /// Chooses calls that PyTorch takes. `bounds` has the largest sizes of each input, or is empty.
  SourceRunner(const ExportedProgram& source, SourceAdapter& adapter, ScratchFolder& scratch,
               std::span<const Dims> bounds);

  /// Each makes the first `calls` of the calls. The whole program is right only if its outputs
  /// could have shown an error.
  RunComparison compare(const WholeRun& run, const Program& method, const Variant& variant = {},
                        std::size_t calls = kAllCalls);
  RunComparison compare_compiled(Backend backend, const Variant& variant = {},
                                 std::size_t calls = kAllCalls);

  /// Those that the source writes.
  const std::set<std::string>& buffers() const { return buffers_; }
  /// By value of the source: whether it depends on an input or on those buffers.
  const std::vector<bool>& varying() const { return varying_; }
  bool has_other_sizes(std::size_t call) const;

 private:
  std::vector<TensorFile> write_inputs(const PlannedCall& call, std::uint64_t seed);
  PlannedCall plan_indices();
  void choose_calls(std::span<const Dims> bounds);
  RunComparison judge(const Variant& variant, std::size_t calls,
                      const std::function<MethodProgress(SourceAdapter::Calls)>& run);
  InstructionResult judge_coverage(OutputJudge& judge) const;
  bool covers_branches(const Program& method) const;

  const ExportedProgram& source_;
  SourceAdapter& adapter_;
  ScratchFolder& scratch_;
  std::vector<std::vector<TensorFile>> calls_;
  std::vector<PlannedCall> made_;    // What each of those is.
  std::vector<PlannedCall> wanted_;  // Those that were planned, before PyTorch refused any.
  std::optional<ExpectedCalls> unused_expected_;  // From choosing the calls.
  bool skips_large_sizes_ = false;
  std::set<std::string> buffers_;
  std::vector<bool> varying_;
  std::set<std::pair<std::string, bool>> branches_;
};

}  // namespace layoutcheck
