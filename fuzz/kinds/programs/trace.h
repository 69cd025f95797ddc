#pragma once

#include <expected>

#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Each value of a program as ATen makes it, in one call and then in the other.
using ProgramTrace = std::vector<CallResult>;

/// Runs a program on ATen, or says why it has no one right result.
std::expected<ProgramTrace, std::string> trace_program(const ProgramCase& program, Target& aten);

/// Whether its values are small, and far from any overflow, so that an error in one would show.
/// Only such programs are generated, and shrunk to.
bool is_tame(const ProgramCase& program, const ProgramTrace& trace);

}  // namespace layoutcheck
