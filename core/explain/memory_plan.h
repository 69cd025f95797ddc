#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "layoutcheck/model/program.h"

// The exporter removes a view with static sizes, and plans its result at its source's address. If
// their dim orders put the elements in different places, every kernel is right and the model is
// wrong.

namespace layoutcheck {

enum class ViewFault : std::uint8_t {
  OtherOrder,
  /// Constants with equal bytes are stored once, so the two may be no view and source at all.
  MaybeOtherOrder,
  /// The source is the result of a branch, whose elements never come to its planned address.
  SourceIsElsewhere,
};

/// A value that is read and never written, and that does not see its source's elements in order.
struct MisplacedView {
  const ModelTensor* view;
  const ModelTensor* source;
  /// A position in the method's instructions. Unset if the method only returns the view.
  std::optional<std::size_t> reader;
  ViewFault fault;
};

/// Whether the elements of two tensors, each in logical order, lie at the same positions.
bool have_same_placement(const ModelTensor& a, const ModelTensor& b);

/// Every tensor of the method has a valid layout. The results point into it.
std::vector<MisplacedView> find_misplaced_views(const Program& method);

}  // namespace layoutcheck
