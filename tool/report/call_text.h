#pragma once

#include <string>

#include "fuzz/run/checker.h"

// Operator calls in words.

namespace layoutcheck {

/// Such as `float32[1, 2, 1, 2] in order [0, 2, 3, 1]`.
std::string tensor_text(const CallTensor& tensor);

/// Such as `aten::flip.out(self=float32[2, 2] in order [1, 0], dims=[0], out=float32[2, 2])`.
std::string call_text(const OperatorCall& call);

/// The tensors that are not row-major, such as `self, out: channels-last`.
std::string layouts_text(const OperatorCall& call);

}  // namespace layoutcheck
