#pragma once

#include <optional>
#include <string_view>

#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// What the call breaks of the rules that some of ATen's low-level operators rely on and do not
/// check. Such a call has no right result.
std::optional<std::string_view> find_broken_precondition(const Operator& op,
                                                         const OperatorCall& call);

}  // namespace layoutcheck
