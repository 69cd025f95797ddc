#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/models/instruction_calls.h"
#include "fuzz/models/model_result.h"
#include "layoutcheck/explain/memory_plan.h"
#include "layoutcheck/explain/xnnpack_orders.h"

// How to export a model so that a failing instruction works. scripts/check-models applies each
// piece of advice to broken models, and runs them.

namespace layoutcheck {

/// `.contiguous()` keeps a dim order that differs only on size-1 dims, and this does not.
inline constexpr std::string_view kClone = ".clone(memory_format=torch.contiguous_format)";

/// Whether an output has a dim order that no input gave it, so that no layout of theirs would help.
bool has_own_output_order(const OperatorCall& call);

/// For a call that fails, and whose control is right.
std::vector<ModelFix> fixes_for_call(const InstructionCall& failing);

std::vector<ModelFix> fixes_for_view(const MisplacedView& misplaced);

std::vector<ModelFix> fixes_for_delegate(const DelegateFault& found);

/// For a failure that a tensor which is not row-major has a part in.
ModelFix export_row_major();

/// For an error in a delegate, when the operator is not known.
ModelFix keep_off_delegate();

/// The lines that make a partitioner which lacks these configs, such as `SoftmaxConfig`.
std::string partitioner_without(const std::set<std::string>& configs);

}  // namespace layoutcheck
