#pragma once

#include "layoutcheck/model/outcome.h"
#include "layoutcheck/model/program_case.h"

namespace layoutcheck::reference {

/// Where an input of a program lies.
struct InputView {
  std::size_t memory;  ///< Its position among the memories.
  Dims sizes;
  Dims strides;
  std::int64_t offset;
};

/// Runs the nodes on ATen, and appends to `call_results` each value as it was when it was made. It
/// also refuses a write that has no one right result, which ATen does not always notice. `step` is
/// then the node. Returns the strides of each value. It may crash the process.
std::vector<Dims> run_program(std::span<const ProgramNode> nodes, std::span<CallResult> memories,
                              std::span<const InputView> inputs, Outcome& outcome);

}  // namespace layoutcheck::reference
