#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/compare/outputs.h"
#include "fuzz/models/model_checker.h"

namespace layoutcheck {

/// What the trusted side gave for one call.
struct ExpectedCall : MethodOutputs {
  std::string error{};                      ///< If it is set, there is nothing else.
  bool lacks_tool = false;                  ///< The error says only that a compiler is missing.
  std::vector<std::string> buffer_names{};  ///< Of the buffers that have been written so far.
  std::map<std::string, bool> branches{};   ///< The way that each `cond` went.
};

using ExpectedCalls = std::vector<ExpectedCall>;

/// Holds the outputs and buffers of a sequence of calls to the expected ones.
class OutputJudge {
 public:
  struct Settings {
    std::filesystem::path folder;
    std::string whose;                ///< Such as "PyTorch's".
    std::vector<std::string> labels;  ///< Of each call, such as "on the example inputs".
    /// Makes the calls again, with rounding errors that the seed picks. Null if nothing can.
    std::function<ExpectedCalls(int seed)> run_nudged = nullptr;
    bool is_quantized = false;
  };

  OutputJudge(Settings settings, ExpectedCalls expected)
      : settings_(std::move(settings)), expected_(std::move(expected)) {}

  /// `end` holds the calls that ended.
  RunComparison judge(MethodProgress end);

  /// Whether an error in this output could show. `may_vary` says that it depends on the inputs, so
  /// that it must differ between two calls by more than the tolerance.
  bool is_telling(std::size_t output, bool may_vary);

  /// How many elements of this output are NaN in every call that gives it the same sizes.
  std::size_t count_never_numbers(std::size_t output) const;

  /// The share by which rounding moves this output, if the comparison had to allow for that.
  double noise_of(std::size_t call, std::size_t output);

  const ExpectedCalls& expected() const { return expected_; }

 private:
  /// One tensor of a call.
  struct Slot {
    std::size_t call;
    std::size_t output = 0;
    std::string buffer{};  ///< If it is set, this buffer is meant.
  };

  static const TensorFile* find(const ExpectedCalls& calls, const Slot& slot);
  std::vector<CallResult> nudged_like(const Slot& slot, const CallResult& expected,
                                      std::size_t draws);
  InstructionResult judge_tensor(const TensorFile& file, const Slot& slot);
  InstructionResult judge_buffer(std::vector<TensorFile>& unclaimed, const Slot& slot);
  InstructionResult judge_call(const MethodOutputs& actual, std::size_t call);

  Settings settings_;
  ExpectedCalls expected_;
  std::vector<ExpectedCalls> nudged_;  // Made only when plain rounding does not explain a result.
};

}  // namespace layoutcheck
