#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "fuzz/operators/catalog.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Random operator calls. The operators take turns, and each valid list of arguments is used under
/// many layouts. A call depends only on the seed, the operators, the profile and its index.
class CallGenerator {
 public:
  static constexpr std::uint64_t kLayoutsPerCall = 32;

  /// `operators` is not empty. `aten` says which arguments are valid.
  CallGenerator(std::uint64_t seed, std::vector<const Operator*> operators, Profile profile,
                std::shared_ptr<Target> aten, std::uint64_t layouts_per_call = kLayoutsPerCall)
      : seed_(seed),
        operators_(std::move(operators)),
        profile_(profile),
        aten_(std::move(aten)),
        layouts_per_call_(layouts_per_call) {}

  /// Overwrites `call`. Throws `CannotRun` if ATen accepts no call of any of the operators.
  void make(std::uint64_t index, OperatorCall& call);

 private:
  void draw_valid_call(std::uint64_t group);

  std::uint64_t seed_;
  std::vector<const Operator*> operators_;
  Profile profile_;
  std::shared_ptr<Target> aten_;
  std::uint64_t layouts_per_call_;
  std::optional<std::uint64_t> group_;  // That `control_` was drawn for.
  const Operator* op_ = nullptr;
  OperatorCall control_;
};

}  // namespace layoutcheck
