#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "fuzz/grade/grade.h"
#include "fuzz/rules/layout_rules.h"
#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"
#include "reference/elements.h"
#include "reference/shapes.h"

namespace layoutcheck {

/// The class of a case, decided from the case and ATen's answers alone.
struct Forecast {
  std::optional<Difference> difference;
  std::optional<Hazard> hazard;
  bool is_unlisted = false;  ///< The rules and PyTorch part in a way that has no name.
  bool took_leeway = false;
};

/// Works out what a case should come to, by following its op and steps through ATen.
class Forecaster {
 public:
  /// `to` steps find this many devices.
  explicit Forecaster(
      int device_count = 128,
      std::unique_ptr<reference::Shapes> shapes = std::make_unique<reference::Shapes>(),
      std::unique_ptr<reference::Elements> elements = std::make_unique<reference::Elements>())
      : shapes_(std::move(shapes)), elements_(std::move(elements)), device_count_(device_count) {}

  /// Overwrites `expected`. `pytorch`, if given, gets what PyTorch does at the last call that ran.
  Forecast forecast(const Case& test, DataUse data, const Leeway& leeway, Outcome& expected,
                    Outcome* pytorch = nullptr);

 private:
  class Walk;

  std::unique_ptr<reference::Shapes> shapes_;
  std::unique_ptr<reference::Elements> elements_;
  int device_count_;
};

}  // namespace layoutcheck
