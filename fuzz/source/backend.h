#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// What an exported program is made into, to be compared with eager PyTorch.
enum class Backend : std::uint8_t { ExecuTorch, Xnnpack, Inductor };

constexpr auto names(Backend) { return word_list("executorch", "xnnpack", "inductor"); }

}  // namespace layoutcheck
