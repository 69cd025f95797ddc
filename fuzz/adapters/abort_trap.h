#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// ExecuTorch refuses a call by aborting, and so does LibTorch in a few places. This turns such an
// abort into a value. An adapter has its library call the first two functions.

namespace layoutcheck {

/// Takes an error message that the library logs. `is_fatal` says that an abort follows.
void keep_log_message(std::string_view message, bool is_fatal);

/// Stands in for the library's abort, and returns from `run_trapped`.
[[noreturn]] void leave_trapped_call();

/// Makes a call into the library. If that aborts, returns the last message that it logged.
std::optional<std::string> run_trapped(const std::function<void()>& call);

/// The first message that the last trapped call logged, which names the check that failed.
const char* last_log_message();
void forget_log_message();

/// Lets what aborted calls left behind stay.
void keep_abandoned_memory();

/// Frees what aborted calls left behind. No tensor from `run_trapped` may be alive.
void free_abandoned_memory();

}  // namespace layoutcheck
