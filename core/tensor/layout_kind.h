#pragma once

#include "layoutcheck/model/names.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// A column of the support table. ExecuTorch has only the first four.
enum class LayoutKind : std::uint8_t {
  RowMajor,
  ChannelsLast,
  Permuted,
  Size1Order,  ///< Row-major in memory, with size-1 dims elsewhere in the order or under odd
               ///< strides.
  Gapped,
  Offset,
  Broadcast,
  // Only the tensors of a call are told apart as these four.
  Overlapping,
  Far,
  Conjugate,
  Negative,
  Mixed,  ///< Of a call whose tensors have two kinds besides row-major.
};

constexpr auto names(LayoutKind) {
  return word_list("row-major", "channels-last", "permuted", "size-1-order", "gapped", "offset",
                   "broadcast", "overlapping", "far", "conjugate", "negative", "mixed");
}

/// Empty for a rank other than 4 or 5.
Dims channels_last_order(std::size_t rank);

/// The one classifier, of a valid layout. If it has strides, they decide its order.
LayoutKind layout_kind(const LayoutArgs& layout, std::int64_t storage_offset = 0);

}  // namespace layoutcheck
