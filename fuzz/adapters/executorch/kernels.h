#pragma once

#include "fuzz/operators/memory.h"

namespace layoutcheck {

/// Calls the kernels in ExecuTorch's registry, as its runtime does for an instruction.
class Kernels {
 public:
  /// Lists them.
  static Outcome describe();

  /// A kernel that fails or aborts has rejected the call.
  void call(const OperatorCall& call, Outcome& outcome);

 private:
  CallMemory memory_;
};

}  // namespace layoutcheck
