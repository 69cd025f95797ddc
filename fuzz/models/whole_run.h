#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/models/model_result.h"
#include "fuzz/models/runtime.h"

namespace layoutcheck {

inline constexpr std::string_view kNoAdapter = "there is no ExecuTorch adapter";
inline constexpr std::string_view kBuildAdapter = "run `layoutcheck build-adapter`";
inline constexpr std::string_view kFixedSizes =
    "the exporter gave this operator's results fixed sizes, although its input is dynamic. The "
    "cause is not a layout";

struct RunSettings {
  std::optional<Runtime> runtime;  ///< Unset if there is no adapter.
  std::vector<std::string> data_paths;
  std::vector<DataFile> data;
  bool runs_methods = true;
  std::int64_t memory_bytes = 0;
  ProgressSink on_progress;
};

/// Runs one method from start to end. Each run gives how it ended, or says what is lacking for it.
class WholeRun {
 public:
  WholeRun(const RunSettings& settings, std::filesystem::path file, const Program& method)
      : settings_(settings), file_(std::move(file)), method_(method) {}

  std::optional<MethodProgress> find_lack() const;

  /// On made-up values. An input with no entry in `sizes` has its upper bounds.
  MethodProgress at_sizes(const std::vector<std::optional<Dims>>& sizes) const;

  /// At the upper bounds of its sizes, and if that works, below them.
  MethodProgress on_made_up_inputs() const;

  /// On inputs that are known to be valid. The results are left in the folder.
  MethodProgress on_calls(const std::filesystem::path& folder,
                          std::vector<MethodInputs> calls) const;

 private:
  MethodProgress run(MethodRequest request) const;
  MethodProgress below_bounds() const;

  const RunSettings& settings_;
  std::filesystem::path file_;
  const Program& method_;
};

/// The instruction at which a run ended. After a jump, the count of steps no longer tells.
std::optional<std::size_t> position_of(const Program& method, const MethodProgress& end);

std::optional<ModelResult> failure_of(const MethodProgress& end);

}  // namespace layoutcheck
