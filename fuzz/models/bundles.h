#pragma once

#include <span>

#include "fuzz/exec/tensor_files.h"
#include "fuzz/models/model_checker.h"
#include "layoutcheck/formats/bundle_reader.h"

namespace layoutcheck {

/// Makes the calls that a bundle holds for a method, and compares with the outputs that it holds.
RunComparison compare_with_bundle(std::span<const BundledCall> calls, const WholeRun& run,
                                  ScratchFolder& scratch);

}  // namespace layoutcheck
