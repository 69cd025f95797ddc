#pragma once

#include <optional>
#include <vector>

#include "fuzz/generate/random.h"
#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/tensor/layout_kind.h"

// Layouts for the tensors of a call.

namespace layoutcheck {

inline LayoutKind layout_kind(const CallTensor& tensor) {
  if (tensor.dim_order.empty() && tensor.strides.empty() && tensor.storage_offset == 0) {
    return LayoutKind::RowMajor;  // Most are, and this is asked several times of each.
  }
  return layout_kind({tensor.sizes, tensor.dim_order, tensor.strides}, tensor.storage_offset);
}
LayoutKind layout_kind(const OperatorCall& call);
/// Whether every tensor is row-major, so that the call is its own control.
bool is_row_major(const OperatorCall& call);

/// Keeps the elements, and drops the layout.
void make_row_major(CallTensor& tensor);

/// Gives at least one tensor of a row-major call another layout, if any can have one.
void draw_layouts(Random& random, OperatorCall& call);

/// A row-major tensor under each layout that departs from row-major in one way or two, commonest
/// first. Unless it is written, its elements may overlap. The last are far larger than any memory.
std::vector<CallTensor> simple_layouts(const CallTensor& tensor);

/// Gives a tensor new sizes, and keeps as much of its layout as they allow. `dropped` is the dim
/// that they lack, if they are one shorter.
void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped = {});

}  // namespace layoutcheck
