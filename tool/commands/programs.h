#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/run/campaign.h"
#include "layoutcheck/model/program.h"
#include "tool/options.h"

// What `check` takes from an ExecuTorch program.

namespace layoutcheck {

/// A tensor as a case, named by its method and index, and marked if it is an input or output.
PlacedCase case_of(const ModelMethod& method, const ModelTensor& tensor,
                   const std::filesystem::path& file);

/// The input that `--method` and `--input` name in this program. Throws `InputError`.
ModelTensor chosen_input(const std::filesystem::path& file, const Options& options);

}  // namespace layoutcheck
