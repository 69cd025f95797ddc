#pragma once

#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// Says whether an operator's result may rightly depend on the layout: always, which excludes it,
/// or only with ties or repeated indices.
void classify(Operator& op);

/// Whether the name matches one of these patterns, which spaces separate.
bool matches_any(std::string_view name, std::string_view globs);

}  // namespace layoutcheck
