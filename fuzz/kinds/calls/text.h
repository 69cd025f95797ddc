#pragma once

#include <string>

#include "fuzz/kinds/checker.h"

// Operator calls in words.

namespace layoutcheck {

/// Such as `float32[1, 2, 1, 2] in order [0, 2, 3, 1]`.
std::string tensor_text(const CallTensor& tensor);

/// Such as `aten::flip.out(self=float32[2, 2] in order [1, 0], dims=[0], out=float32[2, 2])`.
std::string call_text(const OperatorCall& call);

/// The tensors that are not row-major, such as `self, out: channels-last`.
std::string laid_out_tensors(const OperatorCall& call);

/// Why a call was set aside, or which of its results is wrong, or else the target's own message.
std::string judgement_text(const CaseRun& case_run);

/// Why a target that gave this description cannot be sent calls.
std::string no_operators_cause(const Outcome& description);

}  // namespace layoutcheck
