#pragma once

#include "layoutcheck/formats/json.h"
#include "layoutcheck/formats/saved_case.h"

// Cases and outcomes as JSON. `op` is always there, and `profile` unless it is a program.

namespace layoutcheck {

void to_json(Json& json, const Case& test);
void to_json(Json& json, const Step& step);
/// A call with no name asks a target which operators it has.
void to_json(Json& json, const OperatorCall& call);
void to_json(Json& json, const ProgramCase& program);
void to_json(Json& json, const SavedCase& saved);
void to_json(Json& json, const Outcome& outcome);

}  // namespace layoutcheck
