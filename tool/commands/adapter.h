#pragma once

#include <optional>
#include <string>

#include "tool/options.h"

// Finding and building the ExecuTorch adapter.

namespace layoutcheck {

/// The shell command that starts it, if it is beside this program, on PATH, or where
/// `build-adapter` puts it.
std::optional<std::string> find_adapter();

/// That, or a `--target` that is an adapter's command, such as one with a library of kernels.
std::optional<std::string> adapter_for_models(const Options& options);

/// Becomes the script that builds it. Throws `CannotRun` if that is missing.
[[noreturn]] void build_adapter(const Options& options);

}  // namespace layoutcheck
