#pragma once

#include <chrono>

// A request to wind the process's work down, which long loops look at.

namespace layoutcheck {

/// Makes Ctrl-C, SIGTERM and SIGHUP request a stop, and a closed pipe an error and no signal.
/// Another Ctrl-C, two seconds on, ends the process at once.
void stop_on_signals();

/// Requests a stop once this much time has passed.
void stop_after(std::chrono::microseconds delay);

bool stop_requested();
/// Whether the request came from outside, and not from the timer.
bool was_interrupted();

}  // namespace layoutcheck
