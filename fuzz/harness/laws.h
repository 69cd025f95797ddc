#pragma once

#include <optional>
#include <string_view>

#include "fuzz/targets/core_target.h"

namespace layoutcheck {

/// The name of a law that the tensor library breaks on this case, if any. It needs no oracle.
std::optional<std::string_view> find_broken_law(CoreTarget& core, const Case& test,
                                                std::int64_t max_bytes);

}  // namespace layoutcheck
