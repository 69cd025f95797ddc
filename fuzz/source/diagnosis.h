#pragma once

#include "fuzz/source/source_runner.h"

namespace layoutcheck {

/// What a diagnosis works with.
struct SourceBench {
  const ExportedProgram& source;
  SourceAdapter& adapter;
  SourceRunner& runner;
  const RunSettings& settings;
  Backend backend;
  bool tries_fixes;
};

/// Adds to `found` the first node whose result is wrong, with its line and its cause, and a fix
/// that was run. `method` is what failed, or null for a compiler. `is_plain` says that it is the
/// source's plain export. Throws `InputError` if the method turns out to be of another source.
void diagnose(const SourceBench& bench, const Program* method, bool is_plain,
              const RunComparison& failure, InstructionResult& found);

}  // namespace layoutcheck
