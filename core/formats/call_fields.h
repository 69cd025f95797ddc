#pragma once

#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// The keys that any tensor may have, and some more.
std::vector<std::string_view> tensor_keys_and(std::initializer_list<std::string_view> more);

/// Reads those keys. `position` is the default seed. The elements may lie at most `longest_span`
/// apart.
CallTensor read_tensor_fields(const JsonMembers& members, std::int64_t position,
                              std::int64_t longest_span = kMaxCallElements);

/// Reads a list of arguments. `read_tensor` is given each object that is no number.
Argument::List read_arguments(const Json& list,
                              const std::function<Argument(const Json&)>& read_tensor);

/// Reads the keys of an operator call. Throws `InputError` with the cause. Whether the arguments
/// suit the operator is not checked here.
void read_call(const JsonMembers& members, const UnknownKeySink& unknown, OperatorCall& call);

}  // namespace layoutcheck
