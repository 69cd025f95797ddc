#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <span>
#include <string>

#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// Whether a file is to be read as a program: by its extension, or else its identifier.
bool is_program_file(const std::filesystem::path& path);

/// The methods of an ExecuTorch program, or why it is damaged. `file` is aligned to 8 bytes, and
/// the result points into it.
std::expected<Model, std::string> parse_program(std::span<const std::uint8_t> file);

/// The same for a file, which is mapped so that its weights are never read.
std::expected<Model, std::string> read_program(const std::filesystem::path& path);

}  // namespace layoutcheck
