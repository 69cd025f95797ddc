#pragma once

#include "fuzz/targets/target.h"

// ExecuTorch's tensor factories. This part compiles in portable mode and with USE_ATEN_LIB.

namespace layoutcheck {

/// Starts the runtime, with its aborts trapped. Call it once, before any other of its calls.
void start_executorch();

/// Makes the calls of a tensor case.
class FactoryTarget : public LocalTarget {
 protected:
  void answer_case(const Case& test, DataUse data, Outcome& outcome) override;
};

}  // namespace layoutcheck
