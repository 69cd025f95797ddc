#pragma once

#include <string>

namespace layoutcheck {

/// The JSON Schema of a case file, in the spelling that the writer uses.
std::string case_schema();

}  // namespace layoutcheck
