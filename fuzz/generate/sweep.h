#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/case.h"

namespace layoutcheck {

struct SweepBounds {
  std::size_t max_rank = 4;
  Dims sizes{0, 1, 2, 3, 32768, 65536, 2147483647, 4294967296};
  Dims stride_errors{-1, 1};  ///< Each is added to each dense stride in turn.
  std::vector<Profile> profiles{kExecuTorchProfiles.begin(), kExecuTorchProfiles.end()};
  std::vector<Op> ops{Op::Validate, Op::FromBlob};
};

/// Every case within the bounds, by index.
class Sweep {
 public:
  /// Nothing if there would be 2^63 cases or more. The ops take a dim order and need no buffer.
  static std::optional<Sweep> within(SweepBounds bounds);

  std::uint64_t size() const { return size_; }
  /// The space, in a sentence.
  std::string describe() const;
  void make(std::uint64_t index, Case& test) const;

 private:
  Sweep() = default;

  SweepBounds bounds_;
  std::vector<std::uint64_t> layouts_by_rank_;
  std::uint64_t size_ = 0;
};

}  // namespace layoutcheck
