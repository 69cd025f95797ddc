#pragma once

#include <memory>
#include <vector>

#include "fuzz/operators/catalog.h"
#include "fuzz/targets/backend.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// The operators that programs are made of, unless the user names others.
std::vector<const Operator*> usual_program_operators();

/// Random valid programs of 1 to 8 nodes. One depends only on the seed, the operators, its index,
/// and whether the backend is a compiler.
class ProgramGenerator {
 public:
  /// `aten` says which programs are valid.
  ProgramGenerator(std::uint64_t seed, std::vector<const Operator*> operators, Backend backend,
                   std::shared_ptr<Target> aten)
      : seed_(seed), operators_(std::move(operators)), backend_(backend), aten_(std::move(aten)) {}

  /// Throws `CannotRun` if no node of these operators is valid.
  ProgramCase make(std::uint64_t index) const;

 private:
  std::uint64_t seed_;
  std::vector<const Operator*> operators_;
  Backend backend_;
  std::shared_ptr<Target> aten_;
};

}  // namespace layoutcheck
