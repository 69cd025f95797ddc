#include "layoutcheck/explain/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

std::string describe_flaw(const Flaw& flaw, const Anatomy& anatomy) {
  const std::int64_t stride = anatomy.strides[flaw.dim];
  switch (flaw.trait) {
    case Trait::Reversed:
      return fmt::format("dim {} is reversed: its stride is {}", flaw.dim, stride);
    case Trait::Broadcast:
      return fmt::format("dim {} is broadcast: its stride is 0, so its elements share one address",
                         flaw.dim);
    case Trait::Overlapping:
      return fmt::format("dim {} overlaps the dims inside it: its stride of {} does not clear them",
                         flaw.dim, stride);
    default:
      return fmt::format(
          "dim {} leaves gaps: its stride of {} skips memory, as a slice or padded rows do",
          flaw.dim, stride);
  }
}

// The resolver blames the first dim whose stride is off, which is often only a neighbour's victim.
void find_cause(const Case& test, const Error& error, Explanation& explanation) {
  explanation.cause = error.message();
  if (error.dim != Error::kNoDim && error.reason != Reason::DimOrderInvalid) {
    explanation.faulty_dim = error.dim;
  }
  if (error.reason != Reason::StrideMismatch || !explanation.anatomy) return;
  const Anatomy& anatomy = *explanation.anatomy;
  if (!anatomy.flaws.empty()) {
    explanation.cause = describe_flaw(anatomy.flaws.front(), anatomy);
    explanation.faulty_dim = anatomy.flaws.front().dim;
  } else if (test.dim_order.empty()) {
    explanation.cause = fmt::format(
        "the strides are dense, but they tie, and the order {} that is inferred from them is the "
        "wrong one",
        order_by_strides(test.strides));
  } else {
    explanation.cause =
        fmt::format("the strides are dense in the order {}, and the given order is {}",
                    anatomy.dim_order, test.dim_order);
  }
}

std::string what_validator_does(Case test) {
  if (test.op == Op::FromBlob || test.op == Op::View) test.buffer_bytes.reset();
  test.op = Op::Validate;
  const Status status = check_op_layout(test);
  return status ? "accepts" : fmt::format("refuses: {}", status.error().reason);
}

bool has_wrapped_stride(const Case& test) {
  Layout layout;
  return !test.keeps_strides() &&
         resolve_layout({test.sizes, test.dim_order, test.strides}, test.profile, wrapped_strides,
                        layout) &&
         !checked_strides(layout, test.profile);
}

}  // namespace

Explanation explain(const Case& test, const Dims& wanted_order) {
  Explanation explanation;
  explanation.anatomy = anatomy_of(test);
  const Status status = check_op_layout(test);
  if (!status) find_cause(test, status.error(), explanation);
  explanation.fixes = suggest_fixes(test, explanation.anatomy, wanted_order);
  explanation.validator = what_validator_does(test);

  Dims order = test.dim_order;
  if (order.empty() && explanation.anatomy) {
    order = explanation.anatomy->flaws.empty() ? order_by_strides(test.strides)
                                               : explanation.anatomy->dim_order;
  }
  Layout dense;
  if (resolve_layout({test.sizes, order}, Profile::Aten, checked_strides, dense)) {
    explanation.dense_strides = dense.strides;
  }

  if (!status) return explanation;
  if (has_wrapped_stride(test)) {
    explanation.warnings.emplace_back(
        "a stride does not fit its type and has wrapped, so code that indexes by it reads the "
        "wrong elements");
  }
  if (test.profile == Profile::PyTorch) return explanation;
  Case narrow = test;
  narrow.profile = Profile::Portable32;
  if (const Status on_32_bits = check_op_layout(narrow); !on_32_bits) {
    explanation.warnings.push_back(fmt::format(
        "it passes here, and fails on 32 bits (portable32): {}", on_32_bits.error().message()));
  }
  return explanation;
}

}  // namespace layoutcheck
