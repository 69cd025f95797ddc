#pragma once

#include <optional>
#include <vector>

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/tensor/layout_kind.h"

// Layouts for the tensors of a call.

namespace layoutcheck {

/// Its rarest trait. A fence is none.
LayoutKind layout_kind(const CallTensor& tensor);

LayoutKind layout_kind(const OperatorCall& call);
bool is_row_major(const OperatorCall& call);

/// Whether it is row-major, with no fence and one thread.
bool is_own_control(const OperatorCall& call);

/// Keeps the elements, and drops the layout.
void make_row_major(CallTensor& tensor);

/// A row-major tensor under each layout that departs from row-major in one way or two, commonest
/// first. Unless it is written, its elements may overlap. The last are far larger than any memory.
std::vector<CallTensor> simple_layouts(const CallTensor& tensor);

/// Gives a tensor new sizes, and keeps as much of its layout as they allow. `dropped` is the dim
/// that they lack, if they are one shorter.
void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped = {});

}  // namespace layoutcheck
