#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "fuzz/rules/layout_rules.h"
#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"
#include "reference/tensor.h"

namespace layoutcheck {

/// What the rules did with each call of a case.
struct RulesTrace {
  /// The tensor after each call that was accepted. If there are fewer than calls, the next was
  /// refused.
  std::vector<reference::View> views;
  std::optional<Hazard> hazard;
  std::optional<std::size_t> first_wrap;  ///< The first call that kept a wrapped stride.
  std::size_t mismatched_dim = 0;         ///< If the refusal is `stride-mismatch`.
  bool refused_values = false;            ///< The refusal is of a cast or fill, and not a layout.
  bool met_lossy_values = false;          ///< A call had values that ExecuTorch alone accepts.
  bool took_leeway = false;
};

/// What an ExecuTorch profile requires of a case. This is the one statement of ExecuTorch's
/// behaviour: grades and `check` both read it. It never says what PyTorch does.
class Rules {
 public:
  /// A `to` step finds this many devices.
  explicit Rules(int device_count = 128) : device_count_(device_count) {}

  /// Overwrites `expected`. `op` is PyTorch's layout for the case's op, from which the rules take
  /// their numbers. The trace lasts until the next run.
  const RulesTrace& run(const Case& test, const reference::AtenLayout& op, DataUse data,
                        const Leeway& leeway, Outcome& expected);

 private:
  class Run;

  int device_count_;
  reference::Shapes shapes_;
  reference::Tensor aten_;
  RulesTrace trace_;
};

}  // namespace layoutcheck
