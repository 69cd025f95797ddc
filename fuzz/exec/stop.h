#pragma once

#include <chrono>

// A request to wind the process's work down, which long loops look at.

namespace layoutcheck {

/// How much longer than any case a target's first answer may take. Importing a library is slow.
inline constexpr std::chrono::seconds kStartUpAllowance{15};
/// How much longer any answer from a GPU may take. Any call can be the first to load cuDNN, or to
/// need a kernel that is compiled on the spot.
inline constexpr std::chrono::seconds kGpuLoadAllowance{60};
/// How long findings are still shrunk after the time limit.
inline constexpr std::chrono::seconds kShrinkingBudget{10};

/// Makes Ctrl-C, SIGTERM and SIGHUP request a stop, and end stdin.
/// Another Ctrl-C, two seconds on, ends the process at once. Under `nohup`, SIGHUP stays ignored.
void stop_on_signals();

/// Requests a stop once this much time has passed.
void stop_after(std::chrono::microseconds delay);

/// Sets when the run as a whole should end, for `may_shrink` and `must_end`. A fork keeps it.
void set_time_limit(std::chrono::microseconds delay);
/// False after a signal, or once the shrinking budget is spent.
bool may_shrink();
/// Whether not even one more case may be waited for: half a second after a signal, or once the
/// allowance and the budget have both passed.
bool must_end();

/// While one lives, the time limit does not end a wait. A verdict must not depend on the time left.
class Untimed {
 public:
  Untimed();
  Untimed(const Untimed&) = delete;
  Untimed& operator=(const Untimed&) = delete;
  ~Untimed();
};

bool stop_requested();
/// Whether the request came from outside, and not from the timer.
bool was_interrupted();

}  // namespace layoutcheck
