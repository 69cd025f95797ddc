#pragma once

#include <expected>
#include <string>

#include "layoutcheck/formats/pasted/pasted.h"
#include "layoutcheck/formats/pasted/printouts.h"

namespace layoutcheck {

/// Why a printout gives no layout.
struct UnclearPrintout {
  std::string cause;
  bool may_be_other_text = false;  ///< As a log's many shapes with no strides are.
};

/// Decides whether the strides are bytes or elements, and makes the case.
std::expected<Pasted, UnclearPrintout> layout_of(const Printout& printout,
                                                 const PastedHints& hints);

}  // namespace layoutcheck
