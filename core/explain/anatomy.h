#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "layoutcheck/model/case.h"
#include "layoutcheck/tensor/layout_kind.h"

// What kind of layout a case describes, whether or not the rules accept it.

namespace layoutcheck {

enum class Trait : std::uint8_t {
  RowMajor,
  ChannelsLast,
  Permuted,
  Gapped,
  Broadcast,
  Overlapping,
  Reversed,
  Empty
};

constexpr auto names(Trait) {
  return word_list("row-major", "channels-last", "permuted", "gapped", "broadcast", "overlapping",
                   "reversed", "empty");
}

/// A trait that keeps a layout from being dense, and the innermost dim that has it.
struct Flaw {
  Trait trait;
  std::int64_t dim;
};

struct Anatomy {
  Dims strides;    ///< The given ones, or else the dense ones.
  Dims dim_order;  ///< The most conventional order that the strides lie in.
  std::vector<Trait> traits;
  std::vector<Flaw> flaws;                 ///< The most telling first.
  std::optional<std::int64_t> span_bytes;  ///< From the buffer's start past the last element.
};

/// Nothing if the lists do not describe a tensor, or its counts pass 64 bits.
std::optional<Anatomy> anatomy_of(const Case& test);

/// The logical indices of the elements at each position, from the lowest one in use.
struct MemoryMap {
  static constexpr std::int64_t kMostPositions = 256;

  std::int64_t first_position;
  std::vector<std::vector<Dims>> positions;
};

/// Nothing for a tensor with no elements, or too many to draw.
std::optional<MemoryMap> map_memory(const Case& test, const Anatomy& anatomy);

}  // namespace layoutcheck
