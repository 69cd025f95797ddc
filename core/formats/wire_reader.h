#pragma once

#include <string_view>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

// The lines of the target protocol, read with no JSON tree, which would cost several times what the
// case does. These take only keys in the order that case_writer.h writes them, integers, and text
// with no escape. False means "ask case_reader.h", which gives the same value wherever they say
// true.

namespace layoutcheck {

bool read_wire_case(std::string_view line, Case& test, DataUse& data);
bool read_wire_outcome(std::string_view line, Outcome& outcome);

}  // namespace layoutcheck
