#pragma once

#include <optional>
#include <vector>

#include "fuzz/generate/random.h"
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

/// Which layouts of profile `pytorch` are drawn.
enum class LayoutSet : std::uint8_t {
  Strided,  ///< Those that slicing, permuting and expanding give.
  All,
};

/// Gives at least one tensor of a row-major call another layout, if any can have one.
void draw_layouts(Random& random, OperatorCall& call, LayoutSet set = LayoutSet::Strided);

/// The same for the nth try of one call. The first two are what models have: every tensor
/// channels-last, and all but the indices.
void draw_nth_layouts(Random& random, int nth, OperatorCall& call);

/// A row-major tensor under each layout that departs from row-major in one way or two, commonest
/// first. Unless it is written, its elements may overlap. The last are far larger than any memory.
std::vector<CallTensor> simple_layouts(const CallTensor& tensor);

/// Gives a tensor new sizes, and keeps as much of its layout as they allow. `dropped` is the dim
/// that they lack, if they are one shorter.
void change_sizes(CallTensor& tensor, const Dims& sizes, std::optional<std::size_t> dropped = {});

}  // namespace layoutcheck
