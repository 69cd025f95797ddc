// Bugs in the checks of a layout. Most forgive one fault, by mending the case before the real call.

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/planted/planted_bug.h"
#include "layoutcheck/tensor.h"

// NOLINTBEGIN(performance-unnecessary-value-param): each hook gets a case of its own to change.

namespace layoutcheck::planted {
namespace {

using Made = Result<TensorPtr>;

Outcome answer(Verdict verdict) { return {.verdict = verdict}; }

std::optional<Error> layout_error(const Case& test) {
  const auto layout =
      validate_tensor_layout(test.sizes, test.dim_order, test.strides, test.profile);
  return layout ? std::nullopt : std::optional(layout.error());
}

// Mends each wrong stride that `overlooks`.
template <class Overlooks>
Case forgiving_strides(Case test, const Overlooks& overlooks) {
  for (std::size_t round = 0; round < kMaxRank; ++round) {
    const auto error = layout_error(test);
    if (!error || error->reason != Reason::StrideMismatch || !overlooks(*error)) break;
    test.strides[error->dim] = error->expected;
  }
  return test;
}

// Drops the length of a buffer that is too short, if the check `overlooks` that.
template <class Overlooks>
Made forgiving_buffer(Case test, const Make& right, const Overlooks& overlooks) {
  const Made made = right(test);
  const bool is_short =
      !made && (test.op == Op::FromBlob || test.op == Op::View) &&
      (made.error().reason == Reason::BufferSize || made.error().reason == Reason::OutOfBounds);
  if (!is_short || !overlooks(made.error().given, made.error().expected)) return made;
  test.buffer_bytes.reset();
  return right(test);
}

}  // namespace

Kind tie_bugs() {
  return {"ties on size-1 dims",
          {{.name = "size-1-stride-is-compared",
            .validate =
                [](Case test, const Validate& right) {
                  const Outcome outcome = right(test);
                  const bool differs =
                      outcome.strides && !test.strides.empty() && outcome.strides != test.strides;
                  return differs ? answer(Verdict::Reject) : outcome;
                }},
           {.name = "size-1-stride-is-kept",
            .validate =
                [](Case test, const Validate& right) {
                  Outcome outcome = right(test);
                  if (outcome.strides && !test.strides.empty()) outcome.strides = test.strides;
                  return outcome;
                }},
           {.name = "ties-sort-in-reverse",
            .make =
                [](Case test, const Make& right) {
                  if (!test.dim_order.empty() || !takes_dim_order(test.op)) return right(test);
                  test.dim_order = Dims::iota(test.strides.size());
                  std::ranges::sort(test.dim_order, std::greater{}, [&](std::int64_t dim) {
                    return std::pair(test.strides[dim], dim);
                  });
                  return right(test);
                }},
           {.name = "size-0-zeroes-outer-strides",
            .validate =
                [](Case test, const Validate& right) {
                  Outcome outcome = right(test);
                  if (!outcome.strides || !outcome.dim_order) return outcome;
                  bool passed_zero = false;
                  for (const std::int64_t dim : std::views::reverse(*outcome.dim_order)) {
                    if (passed_zero) (*outcome.strides)[dim] = 0;
                    passed_zero |= test.sizes[dim] == 0;
                  }
                  return outcome;
                }},
           {.name = "clone-infers-order-from-tied-strides",
            .apply = [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              return made && step.op == StepOp::Clone
                         ? make_tensor_ptr(*made, {}, {}, (*made)->strides())
                         : made;
            }}}};
}

Kind stride_bugs() {
  return {"gapped, broadcast or negative strides",
          {{.name = "padded-outer-stride-passes",
            .validate =
                [](Case test, const Validate& right) {
                  return right(forgiving_strides(test, [&](const Error& error) {
                    return error.given > error.expected &&
                           error.given == std::ranges::max(test.strides);
                  }));
                }},
           {.name = "zero-stride-means-not-given",
            .validate =
                [](Case test, const Validate& right) {
                  return right(forgiving_strides(
                      std::move(test), [](const Error& error) { return error.given == 0; }));
                }},
           {.name = "strides-compared-in-16-bits",
            .validate =
                [](Case test, const Validate& right) {
                  return right(forgiving_strides(std::move(test), [](const Error& error) {
                    return (error.given & 0xFFFF) == (error.expected & 0xFFFF);
                  }));
                }},
           {.name = "view-takes-magnitude-of-stride",
            .make =
                [](Case test, const Make& right) {
                  if (test.op == Op::View) {
                    std::ranges::transform(test.strides, test.strides.begin(), magnitude);
                  }
                  return right(test);
                }},
           {.name = "copy-refuses-only-broadcast",
            .apply = [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              const bool passes =
                  !made && made.error().reason == Reason::Overlap && !step.strides.contains(0);
              return passes ? Made(tensor) : made;
            }}}};
}

Kind buffer_bugs() {
  return {"reaching past the buffer",
          {{.name = "view-may-be-one-byte-short",
            .make =
                [](Case test, const Make& right) {
                  return forgiving_buffer(test, right, [&](std::int64_t held, std::int64_t needed) {
                    return test.op == Op::View && held == needed - 1;
                  });
                }},
           {.name = "bounds-count-elements-and-not-gaps",
            .make =
                [](Case test, const Make& right) {
                  const std::int64_t packed = saturating_multiply(
                      saturating_add(rough_numel(test.sizes), magnitude(test.storage_offset)),
                      item_size(test.dtype_or_default()));
                  return forgiving_buffer(
                      test, right, [&](std::int64_t held, std::int64_t) { return held >= packed; });
                }},
           {.name = "length-compared-in-32-bits",
            .make =
                [](Case test, const Make& right) {
                  return forgiving_buffer(std::move(test), right,
                                          [](std::int64_t held, std::int64_t needed) {
                                            return held >= (needed & 0xFFFFFFFF);
                                          });
                }},
           {.name = "length-compared-with-element-count", .make = [](Case test, const Make& right) {
              return forgiving_buffer(test, right, [&](std::int64_t held, std::int64_t) {
                return test.op == Op::FromBlob && held >= rough_numel(test.sizes);
              });
            }}}};
}

Kind overflow_bugs() {
  return {"overflow of a stride, count, byte count or offset",
          {{.name = "stride-of-exactly-2^31-passes",
            .validate =
                [](Case test, const Validate& right) {
                  const auto error = layout_error(test);
                  const auto wide =
                      validate_tensor_layout(test.sizes, test.dim_order, {}, Profile::Aten);
                  const bool passes = error && error->reason == Reason::StrideOverflow && wide &&
                                      std::ranges::max(wide->strides) == 0x80000000;
                  return passes ? answer(Verdict::Accept) : right(test);
                }},
           {.name = "largest-count-is-refused",
            .validate =
                [](Case test, const Validate& right) {
                  const Outcome outcome = right(test);
                  return outcome.numel == limits_of(test.profile).numel ? answer(Verdict::Reject)
                                                                        : outcome;
                }},
           {.name = "64-bit-count-wraps",
            .make =
                [](Case test, const Make& right) {
                  const Made made = right(test);
                  const bool wraps = !made && made.error().reason == Reason::NumelOverflow &&
                                     test.profile == Profile::Portable && test.op == Op::FromBlob;
                  return wraps ? from_blob(nullptr, {0}) : made;
                }},
           {.name = "count-unchecked-once-a-size-is-0",
            .validate =
                [](Case test, const Validate& right) {
                  const Outcome outcome = right(test);
                  const bool passes =
                      outcome.reason == Reason::NumelOverflow && test.sizes.contains(0);
                  return passes ? answer(Verdict::Accept) : outcome;
                }},
           {.name = "byte-count-returned-in-32-bits",
            .validate =
                [](Case test, const Validate& right) {
                  Outcome outcome = right(test);
                  if (outcome.nbytes) *outcome.nbytes &= 0xFFFFFFFF;
                  return outcome;
                }},
           {.name = "offset-overflows-after-the-check", .make = [](Case test, const Make& right) {
              const Made made = right(test);
              if (!made && made.error().reason == Reason::NbytesOverflow) test.storage_offset = 0;
              return right(test);
            }}}};
}

Kind malformed_bugs() {
  return {"malformed orders and ranks",
          {{.name = "order-narrowed-to-8-bits",
            .validate =
                [](Case test, const Validate& right) {
                  for (std::int64_t& dim : test.dim_order) dim &= 0xFF;
                  return right(test);
                }},
           {.name = "order-may-repeat-a-dim",
            .validate =
                [](Case test, const Validate& right) {
                  const auto error = layout_error(test);
                  const bool passes = error && error->reason == Reason::DimOrderInvalid &&
                                      error->given >= 0 && error->given <= error->expected;
                  return passes ? answer(Verdict::Accept) : right(test);
                }},
           {.name = "long-order-is-cut",
            .validate =
                [](Case test, const Validate& right) {
                  while (test.dim_order.size() > test.sizes.size()) {
                    test.dim_order.erase(test.sizes.size());
                  }
                  return right(test);
                }},
           {.name = "two-negative-sizes-pass",
            .validate =
                [](Case test, const Validate& right) {
                  if (std::ranges::count_if(test.sizes,
                                            [](std::int64_t size) { return size < 0; }) == 2) {
                    std::ranges::transform(test.sizes, test.sizes.begin(), magnitude);
                  }
                  return right(test);
                }},
           {.name = "rank-17-passes",
            .validate =
                [](Case test, const Validate& right) {
                  return test.sizes.size() == 17 ? answer(Verdict::Accept) : right(test);
                },
            .most_dims = 17},
           {.name = "alias-refuses-rank-16",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const bool refuses = step.op == StepOp::Alias && step.sizes.size() == 16;
                  return refuses ? Made(refuse(Reason::RankLimit)) : right(tensor, step);
                },
            .most_dims = 16}}};
}

}  // namespace layoutcheck::planted

// NOLINTEND(performance-unnecessary-value-param)
