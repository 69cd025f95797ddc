#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"
#include "reference/aten.h"

// What a call and a program both need to use an operator through ATen's dispatcher.

namespace layoutcheck::reference {

/// Null if ATen has no operator of that name.
const c10::OperatorHandle* find_handle(const std::string& name);

c10::IValue value_of(const Argument& argument, c10::TypePtr type,
                     const std::vector<at::Tensor>& tensors);

/// Appends each tensor in `value` that is not listed yet. A number counts as one with no dims.
void collect(const c10::IValue& value, std::vector<at::Tensor>& results);

CallResult result_of(const at::Tensor& tensor);
Outcome refusal_of(const std::exception& error);

}  // namespace layoutcheck::reference
