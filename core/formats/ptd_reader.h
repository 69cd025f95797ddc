#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <span>
#include <string>

#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// Whether a file is to be read as a data file: by its extension, or else its identifier.
bool is_data_file(const std::filesystem::path& path);

/// The entries of an ExecuTorch data file, or why it is damaged. `file` is aligned to 8 bytes.
std::expected<DataFile, std::string> parse_data_file(std::span<const std::uint8_t> file);

/// The same for a file, whose weights are never read.
std::expected<DataFile, std::string> read_data_file(const std::filesystem::path& path);

}  // namespace layoutcheck
