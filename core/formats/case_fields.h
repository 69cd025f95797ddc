#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/formats/saved_case.h"

// Gives meaning to the keys of parsed JSON. Each function throws `InputError` with the cause.

namespace layoutcheck {

/// Overwrites `saved`, whose memory is reused.
void read_case(const Json& object, const UnknownKeySink& unknown, SavedCase& saved);

/// Overwrites `outcome` with what a target printed, which has to give a verdict.
void read_target_outcome(const Json& object, Outcome& outcome);

}  // namespace layoutcheck
