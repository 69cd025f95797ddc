#pragma once

#include <string>

#include "layoutcheck/formats/json_writer.h"
#include "layoutcheck/formats/saved_case.h"

// Cases and outcomes as one line of JSON, with no newline. `op` and `profile` are always there.

namespace layoutcheck {

/// Appends a case as a target reads it.
void append_json(std::string& out, const Case& test, DataUse data = DataUse::Digest);
void append_json(std::string& out, const Step& step);
/// A call with no name asks a target which operators it has.
void append_json(std::string& out, const OperatorCall& call);
void append_json(std::string& out, const AnyCase& test);
void append_json(std::string& out, const SavedCase& saved);
void append_json(std::string& out, const Outcome& outcome);

}  // namespace layoutcheck
