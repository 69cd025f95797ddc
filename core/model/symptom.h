#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// What a target did wrong.
// clang-format off
enum class Symptom : std::uint8_t {
  Accepts, Rejects, WrongReason, WrongShape, WrongLayout, WrongDtype, WrongDevice, WrongElements,
  WrongRange, Overflow, Crash, Hang, Protocol, UnlistedDifference, DeviceMisuse, MissedExpect,
  WritesOutside, ChangesInput, ReadsOutside,
  Refuses,  ///< It refuses or declines a case that a baseline has as passing.
};
// clang-format on

constexpr auto names(Symptom) {
  return word_list("accepts", "rejects", "wrong-reason", "wrong-shape", "wrong-layout",
                   "wrong-dtype", "wrong-device", "wrong-elements", "wrong-range", "overflow",
                   "crash", "hang", "protocol", "unlisted-difference", "device-misuse",
                   "missed-expect", "writes-outside", "changes-input", "reads-outside", "refuses");
}

}  // namespace layoutcheck
