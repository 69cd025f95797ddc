#pragma once

#include <string>
#include <string_view>

#include "layoutcheck/explain/sketch.h"

namespace layoutcheck {

/// A captioned Mermaid graph for a Markdown report. Empty for a sketch with no nodes.
std::string mermaid_of(std::string_view caption, const Sketch& sketch);

}  // namespace layoutcheck
