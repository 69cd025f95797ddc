#pragma once

#include <optional>

#include "fuzz/grade/grade.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

struct Comparison {
  bool reasons = true;
  bool size1_dims = true;  ///< Their strides, and their places in the dim order.
};

/// Whether the outcome is an accept or a reject, and so can be compared.
inline bool is_answer(const Outcome& outcome) {
  return outcome.verdict == Verdict::Accept || outcome.verdict == Verdict::Reject;
}

/// The failure of a target that crashed, hung or broke the protocol.
std::optional<Failure> find_fault(const Outcome& outcome);

/// The first difference between two answers, among the fields that both give.
std::optional<Failure> find_mismatch(const Outcome& outcome, const Outcome& expected,
                                     Comparison comparison);

}  // namespace layoutcheck
