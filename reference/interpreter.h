#pragma once

#include <span>

#include "layoutcheck/model/outcome.h"
#include "layoutcheck/model/program.h"

namespace layoutcheck::reference {

/// Runs a verified program on ATen, in the layouts and the memory plan that it has. `inputs` has
/// the elements of each input that is a tensor, and `call_results` gets those of the outputs.
/// `step` is the instruction that ATen refuses or lacks, such as a delegate. It may crash the
/// process.
Outcome run_program(const Program& program, std::span<const CallResult> inputs);

}  // namespace layoutcheck::reference
