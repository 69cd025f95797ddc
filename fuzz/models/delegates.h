#pragma once

#include <optional>

#include "fuzz/models/model_result.h"

namespace layoutcheck {

/// What a delegate's graph alone shows. `failure` is how the whole run ended, if it ended in this
/// call. A delegate in which nothing is found is unchecked.
InstructionResult check_delegate(const Program& method, const Instruction& call,
                                 std::optional<ModelResult> failure);

}  // namespace layoutcheck
