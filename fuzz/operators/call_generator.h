#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fuzz/generate/random.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/survey.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// All that a random call depends on besides its index.
struct CallPlan {
  std::uint64_t seed;
  std::vector<const Operator*> operators;  ///< Not empty.
  Profile profile;
  /// Only small tensors with ordinary strides and values, and few layouts of each call. That suits
  /// a target that is slow, and computes only sizes and strides.
  bool is_plain = false;
  Survey survey{};

  /// How many neighbouring cases are drawn together, for one operator.
  std::uint64_t group_size() const { return is_plain ? 2 : 32; }
};

/// Random operator calls. The operators take turns, and each valid list of arguments is used under
/// several layouts.
class CallGenerator {
 public:
  /// `aten` says which arguments are valid.
  CallGenerator(CallPlan plan, std::shared_ptr<Target> aten);

  /// Overwrites `call`. Throws `CannotRun` if ATen accepts no call of any of the operators.
  void make(std::uint64_t index, OperatorCall& call);

 private:
  // Cases that are drawn in order, and only as far as one is asked for.
  struct Part {
    std::uint64_t group = UINT64_MAX;
    std::size_t size = 0;
    Random random{0, 0};
    const Operator* op = nullptr;
    std::vector<OperatorCall> cases{};
  };

  bool is_worth_sending(Part& part, const OperatorCall& call) const;
  std::optional<OperatorCall> draw_control(Part& part);
  void add_cases(Part& part, OperatorCall control, std::size_t most) const;
  void add_small_cases(Part& part);
  void add_large_cases(Part& part);

  CallPlan plan_;
  std::shared_ptr<Target> aten_;
  std::vector<const Operator*> turns_;
  Part small_;
  Part large_;  // The end of a group. Small calls take the places that a large one leaves.
};

}  // namespace layoutcheck
