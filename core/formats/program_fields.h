#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/model/program_case.h"

namespace layoutcheck {

/// Reads the keys of a program. Throws `InputError` with the cause. Other code may then trust its
/// indices. Whether the arguments suit the operators is not checked here.
void read_program_case(const JsonMembers& members, const UnknownKeySink& unknown,
                       ProgramCase& program);

}  // namespace layoutcheck
