#include "fuzz/grade/mismatch.h"

#include <algorithm>

#include "fuzz/rules/layout_rules.h"

namespace layoutcheck {
namespace {

template <class Value>
bool differ(const std::optional<Value>& a, const std::optional<Value>& b) {
  return a && b && *a != *b;
}

std::optional<std::string_view> find_layout_mismatch(const Outcome& outcome,
                                                     const Outcome& expected, bool size1_dims) {
  if (size1_dims || !expected.sizes) {
    if (differ(outcome.dim_order, expected.dim_order)) return "dim_order";
    if (differ(outcome.strides, expected.strides)) return "strides";
    return std::nullopt;
  }
  const Dims& sizes = *expected.sizes;
  if (outcome.dim_order && expected.dim_order &&
      (!std::ranges::is_permutation(*outcome.dim_order, *expected.dim_order) ||
       without_size1_dims(*outcome.dim_order, sizes) !=
           without_size1_dims(*expected.dim_order, sizes))) {
    return "dim_order";
  }
  if (!outcome.strides || !expected.strides) return std::nullopt;
  if (outcome.strides->size() != sizes.size()) return "strides";
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1 && (*outcome.strides)[dim] != (*expected.strides)[dim]) return "strides";
  }
  return std::nullopt;
}

std::optional<Failure> find_verdict_mismatch(const Outcome& outcome, const Outcome& expected,
                                             bool reasons) {
  const bool verdicts_differ = outcome.verdict != expected.verdict;
  if (verdicts_differ ||
      (outcome.verdict == Verdict::Reject && differ(outcome.step, expected.step))) {
    const std::string_view field = verdicts_differ ? "verdict" : "step";
    const bool went_further =
        verdicts_differ ? outcome.verdict == Verdict::Accept : outcome.step > expected.step;
    return went_further ? Failure{Symptom::Accepts, expected.reason, field}
                        : Failure{Symptom::Rejects, {}, field};
  }
  if (reasons && differ(outcome.reason, expected.reason)) {
    return Failure{Symptom::WrongReason, expected.reason, "reason"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Failure> find_fault(const Outcome& outcome) {
  if (outcome.verdict == Verdict::Crash) return Failure{Symptom::Crash};
  if (outcome.verdict == Verdict::Hang) return Failure{Symptom::Hang};
  if (outcome.verdict == Verdict::Protocol) return Failure{Symptom::Protocol};
  return std::nullopt;
}

std::optional<Failure> find_mismatch(const Outcome& outcome, const Outcome& expected,
                                     Comparison comparison) {
  using enum Symptom;
  if (auto failure = find_verdict_mismatch(outcome, expected, comparison.reasons)) return failure;
  if (differ(outcome.sizes, expected.sizes)) return Failure{WrongShape, {}, "sizes"};
  if (differ(outcome.numel, expected.numel)) return Failure{WrongShape, {}, "numel"};
  if (differ(outcome.nbytes, expected.nbytes)) return Failure{WrongShape, {}, "nbytes"};
  if (const auto field = find_layout_mismatch(outcome, expected, comparison.size1_dims)) {
    return Failure{WrongLayout, {}, *field};
  }
  if (differ(outcome.storage_offset, expected.storage_offset)) {
    return Failure{WrongLayout, {}, "storage_offset"};
  }
  if (differ(outcome.dtype, expected.dtype)) return Failure{WrongDtype, {}, "dtype"};
  if (differ(outcome.device, expected.device)) return Failure{WrongDevice, {}, "device"};
  const auto [ours, theirs] =
      std::ranges::mismatch(outcome.earlier_digests, expected.earlier_digests);
  if (ours != outcome.earlier_digests.end() && theirs != expected.earlier_digests.end()) {
    return Failure{WrongElements, {}, "earlier_digests"};
  }
  if (differ(outcome.digest, expected.digest)) return Failure{WrongElements, {}, "digest"};
  if (differ(outcome.elements, expected.elements) && !expected.elements.value().empty()) {
    return Failure{WrongElements, {}, "elements"};
  }
  if (outcome.range && expected.range &&
      (outcome.range->min < expected.range->min || outcome.range->max > expected.range->max)) {
    return Failure{WrongRange, {}, "range"};
  }
  return std::nullopt;
}

}  // namespace layoutcheck
