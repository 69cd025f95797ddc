#pragma once

#include <string>

#include "layoutcheck/model/program_case.h"

// A cause is named by what a shrunk program still has, such as `program+softmax+channels-last`.
// Shrinking takes many compiles, so a failing program that has all of a known cause is put down to
// it. A second bug in such a program shows in the many others that lack that cause.

namespace layoutcheck {

/// Its operators but the plain ones, the arguments that it gives them, and what is special about
/// its inputs and its calls.
std::string cause_of(const ProgramCase& program);

/// Whether both name programs, and the first has every part of the second.
bool has_cause(std::string_view whole, std::string_view cause);

}  // namespace layoutcheck
