#pragma once

#include <optional>
#include <vector>

#include "layoutcheck/explain/anatomy.h"
#include "layoutcheck/explain/fixes.h"

// Fixes that a user applies to the tensor itself, in the words of their own library. The others
// change the numbers that describe it.

namespace layoutcheck {

/// Whether ExecuTorch's kernels may take this dim order: it is row-major or channels-last.
bool is_conventional(const Dims& order);

/// Ways to make the tensor dense, in the model's sizes, dtype and order if there is a model.
std::vector<Fix> ways_to_make_dense(const Case& test, const Anatomy& anatomy,
                                    const Audience& audience);

/// For a tensor whose strides or offset are not whole items. `test` has neither.
std::optional<Fix> fix_for_misalignment(const Case& test, const Audience& audience);

}  // namespace layoutcheck
