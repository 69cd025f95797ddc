#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// A result that follows ExecuTorch's rules, but is likely to cause a bug. If a case has several,
/// the first of this list is reported.
enum class Hazard : std::uint8_t { StrideWrap, OrderDependent, TieRejected, TieOrder };

constexpr auto names(Hazard) {
  return word_list("stride-wrap", "order-dependent", "tie-rejected", "tie-order");
}

}  // namespace layoutcheck
