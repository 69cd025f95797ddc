#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/generate/layouts.h"
#include "layoutcheck/model/case.h"

namespace layoutcheck {

/// What cases may be made of. `profiles` and `ops` are not empty.
struct Vocabulary {
  std::vector<Profile> profiles{kExecuTorchProfiles.begin(), kExecuTorchProfiles.end()};
  std::vector<Op> ops{kAll<Op>.begin(), kAll<Op>.end()};
  std::vector<StepOp> steps{kAll<StepOp>.begin(), kAll<StepOp>.end()};
  bool casts = true;  ///< Whether a clone may change the dtype.
};

/// Random cases. Each depends only on the seed, the vocabulary and its index, on every platform.
class Generator {
 public:
  static constexpr std::size_t kMostSteps = 4;

  explicit Generator(std::uint64_t seed, Vocabulary vocabulary = {});

  /// Overwrites `test`, whose memory is reused. The profiles take turns.
  void make(std::uint64_t index, Case& test) const;
  Case make(std::uint64_t index) const;

 private:
  void draw_steps(Random& random, const Shape& shape, Case& test) const;

  std::uint64_t seed_;
  Vocabulary vocabulary_;
  // Each call stands in these as often as its weight says.
  std::vector<Op> executorch_ops_;
  std::vector<Op> pytorch_ops_;
  std::vector<StepOp> pytorch_steps_;
  // The steps of one case come from one of these, so that a target with few steps gets whole
  // chains.
  std::vector<std::vector<StepOp>> step_families_;
};

}  // namespace layoutcheck
