#pragma once

#include "fuzz/operators/catalog.h"

// Arguments for which an operator has more than one right result.

namespace layoutcheck {

/// The positions of a call's tensors that say where it writes.
std::vector<std::size_t> index_tensors(const OperatorCall& call);

/// The dim along which a scatter writes. Nothing for another operator.
std::optional<std::size_t> scatter_dim(const Operator& op, const OperatorCall& call);

/// Whether a write by index may name one place twice, so that either value may be kept.
bool has_repeated_indices(const Operator& op, const OperatorCall& call);

/// Whether, in some order, a partial product would overflow or underflow. It never comes back.
bool may_leave_range(const Operator& op, const OperatorCall& call);

}  // namespace layoutcheck
