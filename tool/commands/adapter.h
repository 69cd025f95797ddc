#pragma once

#include <optional>
#include <string>

#include "tool/options.h"

// Finding the adapters that are programs of their own, and building that of ExecuTorch.

namespace layoutcheck {

/// The shell command that starts ExecuTorch's, if it is beside this program, on PATH, or where
/// `build-adapter` puts it.
std::optional<std::string> find_adapter();

/// Whether a `--target` is that adapter, by its short name or as a command.
bool is_executorch_adapter(std::string_view target);

/// The adapter that is found, or a `--target` that is an adapter's command, such as one with a
/// library of kernels.
std::optional<std::string> adapter_for_models(const Options& options);

/// The shell command for `slimtensor` or `aoti:LIBRARY`. Throws `CannotRun` if ExecuTorch's package
/// is needed and missing.
std::string aoti_command(std::string_view target, Device device);

/// Becomes the script that builds ExecuTorch's. Throws `CannotRun` if that is missing.
[[noreturn]] void build_adapter(const Options& options);

}  // namespace layoutcheck
