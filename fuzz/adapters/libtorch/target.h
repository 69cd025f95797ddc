#pragma once

#include <chrono>
#include <memory>

#include "fuzz/exec/process_target.h"
#include "reference/operators.h"

namespace layoutcheck {

/// PyTorch itself. It runs in a child process, since an operator may crash on random arguments.
std::shared_ptr<Target> make_libtorch_target(std::chrono::microseconds timeout,
                                             reference::CallDevice where = {},
                                             StrayFaults stray_faults = StrayFaults::Forgotten);

}  // namespace layoutcheck
