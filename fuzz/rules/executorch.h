#pragma once

#include <string>

#include "fuzz/rules/rules.h"
#include "reference/pytorch.h"

namespace layoutcheck {

/// What ExecuTorch's released factories do with a case, according to the rules.
struct ExecuTorchBehaviour {
  /// `unsupported` if it has no such call. There is no verdict where it has a known defect, or
  /// where ATen mode departs from the rules.
  Outcome outcome;
  std::string sentence;
};

/// ExecuTorch has no validator and no views, so their layouts go to its pointer factory. The case
/// has one of ExecuTorch's profiles.
ExecuTorchBehaviour executorch_behaviour(Case test, reference::PyTorch& pytorch, Rules& rules);

}  // namespace layoutcheck
