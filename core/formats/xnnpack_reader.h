#pragma once

#include <optional>

#include "layoutcheck/model/xnnpack_graph.h"

namespace layoutcheck {

/// The graph of a delegate call, which points into the method. Unset for another backend, or for a
/// graph that is damaged or of an unknown version. A node of an unknown operator is left out.
std::optional<XnnpackGraph> read_xnnpack_graph(const Program& method, const Instruction& call);

}  // namespace layoutcheck
