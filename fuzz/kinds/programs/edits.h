#pragma once

#include <functional>

#include "fuzz/kinds/programs/trace.h"

// The ways in which a program may be made simpler. An edit may well give an invalid program, and
// leaves the values that it has no more use for.

namespace layoutcheck {

using ProgramEdits = std::vector<std::function<void(ProgramCase&)>>;

/// Fewer outputs, a node that is passed over, or an input in a node's place.
ProgramEdits cutting_edits(const ProgramCase& program, const ProgramTrace& trace);

/// A plain operator in another's place. That is how one bug behind many becomes one finding.
ProgramEdits substituting_edits(const ProgramCase& program, const ProgramTrace& trace);

/// Every size at most 2, or 3. One of these often saves many small steps.
ProgramEdits capping_edits(const ProgramCase& program, const ProgramTrace& trace);

// The edits that follow keep the numbering of values, so several can be made together.

/// One call, no backward, float32, simpler layouts, and default arguments.
ProgramEdits simplifying_edits(const ProgramCase& program);

/// Lower sizes, and fewer dims.
ProgramEdits resizing_edits(const ProgramCase& program);

}  // namespace layoutcheck
