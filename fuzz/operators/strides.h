// Where the elements of a call's tensor lie.
#pragma once

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// The strides of a call's tensor: its own, or the dense ones of its dim order.
Dims strides_of(const CallTensor& tensor);

Dims row_major_strides(const Dims& sizes);

/// Whether two elements may be one in memory, as in a broadcast or in overlapping windows.
bool may_overlap(const CallTensor& tensor);

/// Whether they may be so through a stride other than 0.
bool has_windows(const CallTensor& tensor);

/// Whether its elements lie so far apart that the memory between them must stay untouched.
bool is_far(const CallTensor& tensor);

/// The elements of a tensor in host memory, in logical order.
CallResult read_result(const void* first, const Dims& sizes, const Dims& strides, ScalarType dtype);

}  // namespace layoutcheck
