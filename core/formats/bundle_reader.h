#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "layoutcheck/model/outcome.h"

// A bundled program (.bpte): a .pte, with inputs for its methods and the outputs that they expect.

namespace layoutcheck {

/// A number is a tensor with no dims.
struct BundledCall {
  std::vector<CallResult> inputs;
  std::vector<CallResult> outputs;
};

struct Bundle {
  std::span<const std::uint8_t> program;
  std::map<std::string, std::vector<BundledCall>> calls;  ///< By method.
};

bool is_bundle_file(const std::filesystem::path& path);

/// `file` is aligned to 8 bytes, and the result points into it.
std::expected<Bundle, std::string> parse_bundle(std::span<const std::uint8_t> file);

}  // namespace layoutcheck
