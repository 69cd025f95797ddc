#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// Adds to the catalog the operators in an ExecuTorch operator YAML file, or in a file with one
/// schema on each line. Throws `InputError`.
void declare_operators_in(const std::filesystem::path& file);

/// The target's operators that `--operators` picks.
struct OperatorChoice {
  std::string target_version;
  std::vector<const Operator*> tested{};
  std::vector<const Operator*> excluded{};
  std::vector<std::string> without_schema{};
};

/// With no globs it picks them all. Throws `InputError` if a glob picks none, and `CannotRun` if
/// none can be tested.
OperatorChoice choose_operators(std::string target_version, std::span<const std::string> offered,
                                std::span<const std::string> globs);

}  // namespace layoutcheck
