#pragma once

#include <functional>
#include <optional>
#include <string>

// ExecuTorch refuses by aborting. This turns an abort into a value.

namespace layoutcheck {

/// Replaces ExecuTorch's abort and log functions. Call it once, before any other of its calls.
void trap_aborts();

/// Makes a call into ExecuTorch. If that aborts, returns the last message that it logged.
std::optional<std::string> run_trapped(const std::function<void()>& call);

/// The first message that the last trapped call logged, which names the check that failed.
const char* last_log_message();
void forget_log_message();

/// Lets what aborted calls left behind stay.
void keep_abandoned_memory();

/// Frees what aborted calls left behind. No tensor from `run_trapped` may be alive.
void free_abandoned_memory();

}  // namespace layoutcheck
