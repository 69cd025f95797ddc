#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// The library in which a user holds a tensor. Advice is worded for it.
enum class Api : std::uint8_t { ExecuTorch, PyTorch, NumPy, DLPack };

constexpr auto names(Api) { return word_list("executorch", "pytorch", "numpy", "dlpack"); }

}  // namespace layoutcheck
