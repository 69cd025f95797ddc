#pragma once

#include <optional>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/reason.h"

// The rules on casts and fills, which are stricter than PyTorch's.

namespace layoutcheck {

struct ValueRefusal {
  Reason reason;
  /// ExecuTorch accepts the call although values are lost, so a target may accept it or refuse it.
  bool is_optional = false;
};

std::optional<ValueRefusal> check_cast(ScalarType from, ScalarType to);

/// Checks the dtype and the value arguments of a case's op.
std::optional<ValueRefusal> check_values(const Case& test);

}  // namespace layoutcheck
