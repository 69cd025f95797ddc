#pragma once

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// The factories' strides as ExecuTorch computed them before its fix: with a plain signed
/// multiply. It is the one change that makes `--target legacy`, and proves that overflows are seen.
Status legacy_strides(Layout& layout, Profile profile);

}  // namespace layoutcheck
