#include "layoutcheck/explain/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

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

bool passes_without_offset(Case test) {
  test.storage_offset = 0;
  return check_op_layout(test).has_value();
}

// The resolver blames the first dim whose stride is off, which is often only a neighbour's victim.
void find_cause(const Case& test, const Error& error, Explanation& explanation) {
  explanation.cause = error.message();
  if (error.dim != Error::kNoDim && error.reason != Reason::DimOrderInvalid) {
    explanation.faulty_dim = error.dim;
  }
  if (test.storage_offset > 0 && passes_without_offset(test)) {
    explanation.cause = fmt::format("the storage offset of {} elements is too large: with it, {}",
                                    test.storage_offset, explanation.cause);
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

std::string verdict_of(const Result<TensorSpec>& status) {
  return status ? "accepts" : "refuses: " + std::string(name_of(status.error().reason));
}

Case as_validated(Case test) {
  if (test.op == Op::FromBlob || test.op == Op::View) test.buffer_bytes.reset();
  test.op = Op::Validate;
  return test;
}

bool has_wrapped_stride(const Case& test) {
  Layout layout;
  return !test.keeps_strides() &&
         resolve_layout({test.sizes, test.dim_order, test.strides}, test.profile, wrapped_strides,
                        layout) &&
         !checked_strides(layout, test.profile);
}

std::string kernel_warning(const Case& test, const Layout& layout, const Anatomy& anatomy) {
  if (!anatomy.flaws.empty()) {
    return "it passes only as a view, and ExecuTorch takes only dense tensors: " +
           describe_flaw(anatomy.flaws.front(), anatomy);
  }
  const bool is_image = test.sizes.size() == 4 && test.sizes[0] == 1 &&
                        anatomy.strides[0] == test.sizes[1] &&
                        anatomy.dim_order == channels_last_order(4);
  return fmt::format(
      "ExecuTorch's kernels are written for the row-major and channels-last dim orders, and refuse "
      "or misread {}{}",
      layout.dim_order, is_image ? ". It looks like an HWC image after permute and unsqueeze" : "");
}

std::string offset_warning(const Case& test, Api api) {
  return fmt::format(
      "the first element is {} bytes into the buffer. A consumer that drops the offset reads the "
      "wrong elements: {}",
      test.storage_offset * item_size(test.dtype_or_default()),
      api == Api::DLPack ? "add byte_offset to data"
                         : "pass the address of that element, and not of the buffer");
}

}  // namespace

Explanation diagnose(const Case& test, const Audience& audience) {
  Explanation explanation;
  const auto status = check_op_layout(test);
  if (!status) {
    explanation.anatomy = anatomy_of(test);
    find_cause(test, status.error(), explanation);
    return explanation;
  }
  if (audience.model_input == nullptr && troubles_kernels(test, *status)) {
    explanation.anatomy = anatomy_of(test);
    if (explanation.anatomy) {
      explanation.warnings.push_back(kernel_warning(test, status->layout, *explanation.anatomy));
    }
  }
  if (test.storage_offset > 0 && status->layout.numel > 0) {
    explanation.warnings.push_back(offset_warning(test, audience.api));
  }
  if (has_wrapped_stride(test)) {
    explanation.warnings.emplace_back(
        "a stride does not fit its type and has wrapped, so code that indexes by it reads the "
        "wrong elements");
  }
  if (test.profile == Profile::PyTorch || test.profile == Profile::Portable32) return explanation;
  Case narrow = test;
  narrow.profile = Profile::Portable32;
  if (const auto on_32_bits = check_op_layout(narrow); !on_32_bits) {
    explanation.warnings.push_back(fmt::format(
        "it passes here, and fails on 32 bits (portable32): {}", on_32_bits.error().message()));
  }
  return explanation;
}

void add_advice(const Case& test, const Audience& audience, Explanation& explanation) {
  if (!explanation.anatomy) explanation.anatomy = anatomy_of(test);
  const auto status = check_op_layout(test);
  std::vector<Fix> fixes = suggest_fixes(test, status, explanation.anatomy, audience);
  std::ranges::move(explanation.fixes, std::back_inserter(fixes));
  explanation.fixes = std::move(fixes);
  explanation.validator =
      verdict_of(test.op == Op::Validate ? status : check_op_layout(as_validated(test)));

  Dims order = test.dim_order;
  if (order.empty() && explanation.anatomy) {
    order = explanation.anatomy->flaws.empty() ? order_by_strides(test.strides)
                                               : explanation.anatomy->dim_order;
  }
  Layout dense;
  if (resolve_layout({test.sizes, order}, Profile::Aten, checked_strides, dense)) {
    explanation.dense_strides = dense.strides;
  }
}

Explanation explain(const Case& test, const Audience& audience) {
  Explanation explanation = diagnose(test, audience);
  add_advice(test, audience, explanation);
  return explanation;
}

}  // namespace layoutcheck
