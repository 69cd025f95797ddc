#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// Applies the ways in which PyTorch, NumPy, DLPack and safetensors give a layout to a case whose
/// own fields have been read. Throws `InputError`.
Spelling read_foreign_layout(const JsonMembers& members, Case& test);

}  // namespace layoutcheck
