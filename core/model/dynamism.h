#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// Whether a tensor may be resized. `Unbound` acts as `Bound`: no tensor outgrows its capacity.
enum class Dynamism : std::uint8_t { Static, Bound, Unbound };

constexpr auto names(Dynamism) { return word_list("static", "bound", "unbound"); }

}  // namespace layoutcheck
