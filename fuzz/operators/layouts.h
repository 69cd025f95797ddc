#pragma once

#include <optional>
#include <vector>

#include "fuzz/generate/random.h"
#include "layoutcheck/model/operator_call.h"

// Layouts for the tensors of a call.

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
  Mixed,  ///< Of a call whose tensors have two kinds besides row-major.
};

constexpr auto names(LayoutKind) {
  return word_list("row-major", "channels-last", "permuted", "size-1-order", "gapped", "offset",
                   "broadcast", "mixed");
}

LayoutKind kind_of(const CallTensor& tensor);
LayoutKind kind_of(const OperatorCall& call);
/// Whether every tensor is row-major, so that the call is its own control.
bool is_row_major(const OperatorCall& call);

/// Keeps the elements, and drops the layout.
void make_row_major(CallTensor& tensor);

/// Gives at least one tensor of a row-major call another layout, if any can have one.
void draw_layouts(Random& random, OperatorCall& call);

/// A row-major tensor under each layout that departs from row-major in one way, commonest first. It
/// is broadcast only along its `repeats`.
std::vector<CallTensor> simple_layouts(const CallTensor& tensor);

/// Gives a tensor new sizes, and keeps as much of its layout as they allow. `dropped` is the dim
/// that they lack, if they are one shorter.
void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped = {});

}  // namespace layoutcheck
