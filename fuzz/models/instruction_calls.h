#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <vector>

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// A kernel's instruction that has a tensor which is not labelled row-major.
struct InstructionCall {
  std::size_t position;  ///< In the method's instructions.
  /// With made-up values, at the upper bounds of its sizes. Or why no call can be made of it.
  std::expected<OperatorCall, std::string> call;
  std::vector<const ModelTensor*> tensors{};  ///< The method's, for each of the call's.
};

/// In order. An instruction that reads the result of a branch comes once for each branch.
std::vector<InstructionCall> calls_to_check(const Program& method);

}  // namespace layoutcheck
