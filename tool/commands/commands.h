#pragma once

#include "fuzz/targets/target.h"
#include "tool/options.h"

// Each command is a source of cases and a report, around the one loop in fuzz/run. They throw
// `InputError` for status 2, and `CannotRun` for status 3.

namespace layoutcheck {

ExitStatus run_check(const Options& options);
ExitStatus run_fuzz(const Options& options);
ExitStatus run_sweep(const Options& options);
/// `shrink` too, which differs only in its report.
ExitStatus run_replay(const Options& options);
ExitStatus run_roundtrip(const Options& options);
ExitStatus run_gen(const Options& options);
ExitStatus run_serve(const Options& options);

}  // namespace layoutcheck
