#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/formats/saved_case.h"

// Gives meaning to the keys of parsed JSON. Each function throws `InputError` with the cause.

namespace layoutcheck {

/// Other tools' names for the keys of a layout.
std::span<const KeyAlias> key_aliases();

/// Reads a dim order: a list, or NumPy's "C" or "F".
void read_order(const Json& value, std::size_t rank, Dims& order);

/// `saved` is a new one.
void read_case(const Json& object, const UnknownKeySink& unknown, SavedCase& saved);

/// Overwrites `outcome` with what a target printed, which has to give a verdict.
void read_target_outcome(const Json& object, Outcome& outcome);

}  // namespace layoutcheck
