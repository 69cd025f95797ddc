#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fuzz/operators/catalog.h"
#include "fuzz/run/checker.h"
#include "tool/options.h"

// What `--target`, `--against`, `--operators` and `--schemas` name.

namespace layoutcheck {

/// A built-in target's name, or a shell command.
std::shared_ptr<Target> make_target(const std::string& name, const Options& options);

/// `--target` held to `--against`, for both kinds of case.
std::unique_ptr<Checker> make_checker(const Options& options);

/// Adds the operators in the `--schemas` files to the catalog. Throws `InputError`.
void declare_users_operators(const Options& options);

/// The target's operators that `--operators` picks.
struct OperatorChoice {
  std::string target_version;
  std::vector<const Operator*> tested;
  std::vector<const Operator*> excluded;
  std::vector<std::string> without_schema;
};

/// Throws `CannotRun` if the target has none, and `InputError` if a pattern picks none.
OperatorChoice choose_operators(const Options& options);

}  // namespace layoutcheck
