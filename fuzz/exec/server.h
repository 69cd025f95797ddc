#pragma once

#include <cstdint>
#include <istream>
#include <ostream>

#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Speaks the target's side of the protocol until the input ends, through the channel if the
/// parent has opened one. A line that is no case, such as
/// one with an op of a later version, is answered `unsupported`.
void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output);

}  // namespace layoutcheck
