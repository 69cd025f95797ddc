#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/exec/tensor_files.h"
#include "layoutcheck/model/program.h"

// Both ends of a whole run of a method. The adapter's last argument is `--run-method`, and its
// input is the request. It prints a line before each step, one after each call, and one at the end.

namespace layoutcheck {

/// The inputs of one call. One that is unset, or past the end, is made up by the adapter.
using MethodInputs = std::vector<std::optional<TensorFile>>;

/// What one call gave.
struct MethodOutputs {
  std::vector<TensorFile> outputs{};  ///< A number is a tensor with no dims. None is left out.
  std::vector<TensorFile> buffers{};
};

struct MethodRequest {
  std::string program{};
  std::string method{};
  std::vector<std::string> data{};
  std::int64_t memory_bytes = 0;
  std::int64_t integer = 0;  ///< The value of every element of a made-up integer input.
  /// Of the made-up inputs. One with none here has its upper bounds.
  std::vector<std::optional<Dims>> sizes{};
  /// Where the tensors' files are. If it is empty, there is one call and nothing is written.
  std::string folder{};
  std::vector<MethodInputs> calls{};
  std::vector<ModelTensor> buffers{};  ///< Places in the memory plan, to read after each call.
};

enum class RunState : std::uint8_t { Loading, Running, Finished, Refused, Crashed, Lacking };

constexpr auto names(RunState) {
  return word_list("loading", "running", "finished", "refused", "crashed", "lacking");
}

/// How far a run has come. It is `Lacking` an operator, a backend, time or memory.
struct MethodProgress {
  RunState state = RunState::Loading;
  std::optional<std::int64_t> step{};  ///< The count of instructions done. Unset before the first.
  std::string message{};
  std::string remedy{};  ///< What would supply the lack.
  /// Of each call that has ended. A line of the adapter has only the latest.
  std::vector<MethodOutputs> calls{};
  std::int64_t error = 0;  ///< The runtime's code, if it refused.
};

inline constexpr std::string_view kLoadKernels =
    "load its kernel library with --target 'layoutcheck-executorch LIBRARY'";
inline constexpr std::string_view kPassData = "pass the data file with --data";
inline constexpr std::string_view kLacksWeights =
    "a delegate's weights seem to be in a data file. Without it, ";

void to_json(Json& json, const MethodRequest& request);
void to_json(Json& json, const MethodProgress& progress);

/// Each throws `InputError`.
MethodRequest parse_method_request(std::string_view text);
MethodProgress parse_method_progress(std::string_view line);

}  // namespace layoutcheck
