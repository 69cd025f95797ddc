#pragma once

#include <variant>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/program_case.h"

namespace layoutcheck {

/// A case of any kind.
using AnyCase = std::variant<Case, OperatorCall, ProgramCase>;

/// The case of this kind in `test`, which is made one if it is not. Its memory is reused.
template <class Test>
Test& hold(AnyCase& test) {
  auto* const held = std::get_if<Test>(&test);
  return held != nullptr ? *held : test.emplace<Test>();
}

inline Profile profile_of(const AnyCase& test) {
  return std::visit([](const auto& held) { return held.profile; }, test);
}

}  // namespace layoutcheck
