#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/models/instruction_calls.h"

// How to export a model so that a failing instruction works. scripts/check-models applies each
// piece of advice to broken models, and runs them.

namespace layoutcheck {

/// For a call that fails, and whose control is right.
std::vector<std::string> fixes_for_call(const InstructionCall& failing);

/// For a view that misplaces the elements of `source`.
std::vector<std::string> fixes_for_view(const ModelTensor& source);

/// For a failure that a tensor which is not row-major has a part in.
std::string export_row_major();

}  // namespace layoutcheck
