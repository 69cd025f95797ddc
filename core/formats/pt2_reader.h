#pragma once

#include <expected>
#include <span>
#include <string>
#include <string_view>

#include "layoutcheck/model/exported_program.h"

// A .pt2 is a zip archive. PyTorch's loader would run any code that one holds, so each function
// here also refuses what is more than data.

namespace layoutcheck {

inline constexpr std::string_view kGraphRecord = "models/model.json";
inline constexpr std::string_view kConstantsRecord = "data/constants/model_constants_config.json";

/// From the names of the archive's records, and the text of those two. The second may be empty.
std::expected<ExportedProgram, std::string> parse_exported_program(
    std::span<const std::string> records, std::string_view graph, std::string_view constants);

}  // namespace layoutcheck
