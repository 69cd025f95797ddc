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

// `wraps` is set if the factory accepts, and a stride does not fit.
std::string what_factory_does(const Case& test, bool& wraps) {
  Layout layout;
  const Status status = resolve_layout({test.sizes, test.dim_order, test.strides}, test.profile,
                                       wrapped_strides, layout);
  // Only the pointer factory is blind to the buffer's length and to counts that overflow.
  const bool borrows = borrows_buffer(test.op);
  if (const Status whole = borrows ? Status{} : check_op_layout(test); !whole) {
    const Reason reason = whole.error().reason;
    if (reason != Reason::ValueRange && reason != Reason::StrideMismatch) {
      return fmt::format("aborts: {}", reason);
    }
  }
  if (status) {
    wraps = !checked_strides(layout, test.profile);
    if (wraps) return fmt::format("accepts, with the strides wrapped to {}", layout.strides);
    if (!count_bytes(layout.numel, test.dtype_or_default(), test.profile)) {
      return "accepts, and lets the byte count wrap";
    }
    return fmt::format("accepts, with dim order {} and strides {}{}", layout.dim_order,
                       layout.strides,
                       borrows && test.buffer_bytes ? ", and never sees the length" : "");
  }
  const Error& error = status.error();
  if (error.reason == Reason::ValueRange) return "cannot be given this value";
  if (error.reason == Reason::NumelOverflow) return "lets the element count wrap";
  if (error.reason == Reason::StrideMismatch) {
    return fmt::format("aborts: \"invalid strides for dim {}\"", error.dim);
  }
  return fmt::format("aborts: {}", error.reason);
}

}  // namespace

Explanation explain(const Case& test, const Dims& wanted_order) {
  Explanation explanation;
  explanation.anatomy = anatomy_of(test);
  const Status status = check_op_layout(test);
  if (!status) find_cause(test, status.error(), explanation);
  explanation.fixes = suggest_fixes(test, explanation.anatomy, wanted_order);
  bool wraps = false;
  explanation.validator = what_validator_does(test);
  explanation.factory = what_factory_does(test, wraps);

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
  if (wraps && test.op != Op::View) {
    explanation.warnings.emplace_back(
        "a stride does not fit its type and has wrapped, so code that indexes by it reads the "
        "wrong elements");
  }
  Case narrow = test;
  narrow.profile = Profile::Portable32;
  if (const Status on_32_bits = check_op_layout(narrow); !on_32_bits) {
    explanation.warnings.push_back(fmt::format(
        "it passes here, and fails on 32 bits (portable32): {}", on_32_bits.error().message()));
  }
  return explanation;
}

}  // namespace layoutcheck
