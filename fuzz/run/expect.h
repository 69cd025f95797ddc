#pragma once

#include <optional>

#include "fuzz/kinds/checker.h"
#include "layoutcheck/formats/saved_case.h"

// Holding a saved case to its `expect`.

namespace layoutcheck {

/// Whether a case has to be run with its elements listed, for its `expect` to be compared.
bool needs_elements(const std::optional<Outcome>& expect, bool is_outside);

/// Fails a graded case that misses its `expect`, and notes which fields were and were not compared.
/// A built-in target leaves none out, so with one this throws `InputError` for a field that the
/// case cannot have.
void hold_to_expect(CaseRun& case_run, const SavedCase& saved, bool is_outside);

}  // namespace layoutcheck
