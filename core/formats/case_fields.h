#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "layoutcheck/formats/saved_case.h"

// Gives meaning to the keys of parsed JSON. Each function throws `InputError` with the cause.

namespace layoutcheck {

/// Hears of a key that is ignored. Where it is null, such keys pass in silence.
using UnknownKeySink = std::function<void(const std::string& key)>;

SavedCase read_case(const nlohmann::json& object, const UnknownKeySink& unknown);

/// Reads what a target printed, which has to give a verdict.
Outcome read_answer(const nlohmann::json& object);

}  // namespace layoutcheck
