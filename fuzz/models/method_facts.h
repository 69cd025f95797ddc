#pragma once

#include <vector>

#include "layoutcheck/model/program.h"

// Questions about a method that its file alone answers.

namespace layoutcheck {

bool is_row_major(const ModelTensor* tensor);
/// False for null.
bool is_dynamic(const ModelTensor* tensor);

std::vector<const ModelTensor*> tensors_of(const Program& method, const Instruction& instruction);
/// Those of the values that are tensors.
std::vector<const ModelTensor*> tensors_among(const Program& method, const Dims& values);

/// Whether any input, weight or buffer is not row-major.
bool takes_other_orders(const Program& method);

/// The buffers that the method changes, and keeps in its planned memory.
std::vector<ModelTensor> mutable_buffers(const Program& method);

/// A tensor that has no memory unless the app gives it some, through `Method::get_attribute`.
const ModelTensor* find_unplanned_buffer(const Program& method);

/// Whether the instruction takes a dynamic tensor, and its results have fixed sizes.
bool fixes_dynamic_sizes(const Program& method, const Instruction& instruction);

}  // namespace layoutcheck
