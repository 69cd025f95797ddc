#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "layoutcheck/model/program.h"

// What ExecuTorch's loader refuses, told from the files alone.

namespace layoutcheck {

/// Each reason why the loader refuses a method. Its external tensors are looked for only if there
/// are data files.
std::vector<std::string> loader_refusals(const Program& method, std::span<const DataFile> data);

/// Why the loader refuses a whole data file, if it does.
std::optional<std::string> loader_refusal(const DataFile& data);

/// How the bytes of a data file's tensor disagree with its layout, if they do.
std::optional<std::string> find_length_fault(const ModelTensor& tensor, std::uint64_t bytes);

/// Such as `float32[2, 3, 4, 4] channels-last`.
std::string tensor_text(const ModelTensor& tensor);

}  // namespace layoutcheck
