#pragma once

#include <map>
#include <span>

#include "fuzz/generate/random.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/targets/target.h"
#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {

/// Which dtypes and layouts each kernel of a target refuses, from a few calls made before a run.
/// It is not changed afterwards, so a case does not depend on what a worker has seen.
class Survey {
 public:
  /// Knows of no refusal.
  Survey() = default;
  Survey(std::uint64_t seed, std::span<const Operator* const> operators, Profile profile,
         Target& target, Target& aten);

  /// Whether every call with inputs of these dtypes was refused.
  bool refuses_dtypes(const Operator& op, const OperatorCall& call) const;
  /// Whether every call was refused that had this kind of layout in tensors of these roles.
  bool refuses_layouts(const Operator& op, const OperatorCall& call) const;
  bool takes_only_channels_last(const Operator& op) const;

 private:
  using Key = std::pair<const Operator*, std::uint64_t>;
  struct Answers {
    int refusals = 0;
    bool has_accepted = false;
  };

  bool is_open(const Key& key) const;
  bool was_refused(const Key& key, int times) const;
  /// To that kind of layout, in tensors of any role.
  Answers answers_to(const Operator& op, LayoutKind kind) const;
  /// Returns the worst verdict.
  Verdict ask(Target& target, std::span<const std::pair<Key, OperatorCall>> questions);
  Verdict ask_of_layouts(Random& random, const Operator& op, const OperatorCall& control,
                         Target& target);

  std::map<Key, Answers> answers_;
};

}  // namespace layoutcheck
