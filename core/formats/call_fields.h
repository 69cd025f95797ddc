#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// Reads the keys of an operator call. Throws `InputError` with the cause. Whether the arguments
/// suit the operator is not checked here.
void read_call(const JsonMembers& members, const UnknownKeySink& unknown, OperatorCall& call);

}  // namespace layoutcheck
