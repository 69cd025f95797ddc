#pragma once

#include <cstdint>
#include <expected>
#include <string>

#include "layoutcheck/formats/pasted/pasted.h"
#include "layoutcheck/formats/pasted/printouts.h"

namespace layoutcheck {

/// Why a printout gives no layout.
struct UnclearPrintout {
  /// A log has many shapes with no strides, and some numbers that are no tensor's.
  enum class Weight : std::uint8_t { LikelyOtherText, MayBeLayout, Error };

  std::string cause;
  Weight weight = Weight::Error;
};

/// Decides whether the strides are bytes or elements, and makes the case.
std::expected<Pasted, UnclearPrintout> layout_of(const Printout& printout,
                                                 const PastedHints& hints);

}  // namespace layoutcheck
