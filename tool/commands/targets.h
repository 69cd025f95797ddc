#pragma once

#include <memory>
#include <string>

#include "fuzz/exec/python_target.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/operators/choice.h"
#include "tool/options.h"

// What `--target`, `--against` and `--operators` name.

namespace layoutcheck {

/// A built-in target's name, or a shell command.
std::shared_ptr<Target> make_target(const std::string& name, const Options& options);

PythonSettings python_of(const Options& options);

/// `--target` held to `--against`, for every kind of case.
std::unique_ptr<Checker> make_checker(const Options& options);

/// Throws `CannotRun` if the target has none, and `InputError` if a pattern picks none.
OperatorChoice choose_operators(const Options& options);

/// Those that programs are made of. Throws `InputError` if a pattern picks none.
std::vector<const Operator*> choose_program_operators(const Options& options);

}  // namespace layoutcheck
