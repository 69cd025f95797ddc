#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "fuzz/targets/script_target.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {

struct PythonSettings {
  std::string python;
  std::filesystem::path adapters;    ///< fuzz/adapters/exported, where it is installed.
  std::vector<std::string> modules;  ///< Those that register the user's own operators or passes.
};

inline constexpr std::string_view kNamePython =
    "name a Python that has torch and executorch, with --python or LAYOUTCHECK_PYTHON";

/// The errors of the size of rounding that the adapters put into PyTorch's results.
Json rounding_errors(int seed);

/// `timeout` is for one script, beyond the time that an export or a compile is allowed.
std::shared_ptr<ScriptTarget> make_python_target(PythonSettings settings, Backend backend,
                                                 std::size_t jobs,
                                                 std::chrono::microseconds timeout);

}  // namespace layoutcheck
