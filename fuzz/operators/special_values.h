// NaN, the infinities and the two zeros among a tensor's elements.
#pragma once

#include <bitset>

#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// Which of NaN, infinity, minus infinity and minus zero, in that order.
using SpecialValues = std::bitset<4>;

SpecialValues special_values_in(const CallTensor& tensor);

/// Lists the elements that a floating tensor's range gives, with these values in place of some.
/// Its seed chooses the places. A minus zero brings a plain zero with it.
void give_special_values(CallTensor& tensor, SpecialValues kinds);

}  // namespace layoutcheck
