#pragma once

#include <functional>
#include <string>

#include "fuzz/operators/catalog.h"
#include "layoutcheck/model/outcome.h"

// Numbers, tensors and operator calls as Python.

namespace layoutcheck {

std::string python_number(double number, ScalarType dtype);

/// The elements, as lists that nest as the sizes do.
std::string python_list(const CallResult& tensor);

/// What follows `torch.ops.` in the call of an operator. `arguments` are its `args` and then its
/// `out`. Those at the end that have their defaults are left out.
std::string python_call(const Operator& op, const Argument::List& arguments,
                        const std::function<std::string(TensorId)>& name_of_tensor);

}  // namespace layoutcheck
