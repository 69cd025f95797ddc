#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace layoutcheck {

// Limits on input, far above real use, which keep a refusal quick.
inline constexpr std::size_t kMaxCaseBytes = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxNesting = 32;
inline constexpr std::size_t kMaxListLength = 1024;
inline constexpr std::size_t kMaxSteps = 64;
inline constexpr std::int64_t kMaxRuns = 1 << 20;
inline constexpr std::size_t kMaxCallTensors = 64;

/// Why a value cannot be read. Whoever knows the file and line catches it and adds them.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why a whole file cannot be used, where a command reads several kinds.
class FileError : public InputError {
 public:
  FileError(std::filesystem::path path, const std::string& cause)
      : InputError(cause), file(std::move(path)) {}
  std::filesystem::path file;
};

/// A user's text for a message: quoted, escaped, and cut short if long.
std::string quote(std::string_view text);

}  // namespace layoutcheck
