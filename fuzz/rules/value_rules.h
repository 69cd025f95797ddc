#pragma once

#include <optional>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

// The rules on casts and fills that PyTorch lacks, stated over ATen's answers.

namespace layoutcheck {

struct ValueRuling {
  std::optional<Reason> refusal{};
  bool pytorch_accepts = true;
};

ValueRuling rule_cast(ScalarType from, ScalarType to);

/// On the dtype and the value arguments of a case's op.
ValueRuling rule_values(const Case& test);

/// The bounds of a random op's elements.
ValueRange allowed_range(const Case& test);

}  // namespace layoutcheck
