#pragma once

#include <optional>
#include <string_view>

#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// Why these arguments do not have exactly one right result, if they do not.
std::optional<std::string_view> find_ambiguity(const Operator& op, const OperatorCall& call);

}  // namespace layoutcheck
