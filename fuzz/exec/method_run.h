#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/formats/json.h"
#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/names.h"

// Both ends of a whole run of a method. The adapter is given `--run-method` and the request as its
// last two arguments. It prints a line before each step, and one at the end.

namespace layoutcheck {

struct MethodRequest {
  std::string program;
  std::string method;
  std::vector<std::string> data{};
  std::int64_t memory_bytes = 0;
  std::int64_t integer = 0;  ///< The value of every element of an integer input.
  /// An input that has these sizes, and not its upper bounds.
  std::optional<std::int64_t> resized_input{};
  Dims sizes{};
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
