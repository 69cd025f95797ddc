#pragma once

#include "fuzz/exec/method_run.h"

namespace layoutcheck {

/// Loads a method as an app does, runs it once on made-up inputs, and prints its progress. It
/// limits the memory of the whole process, and then ends it.
[[noreturn]] void run_method(const MethodRequest& request);

}  // namespace layoutcheck
