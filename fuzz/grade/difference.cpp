#include "fuzz/grade/difference.h"

#include <algorithm>

namespace layoutcheck {
namespace {

using reference::Refusal;
using reference::View;

// Whether the view has these strides on every dim but those of size 1.
bool reach_the_same(const View& a, IntList strides) {
  for (std::size_t dim = 0; dim < a.sizes.size(); ++dim) {
    if (a.sizes[dim] != 1 && a.strides[dim] != strides[dim]) return false;
  }
  return true;
}

bool has_tied_or_zero_strides(const View& view) {
  for (std::size_t dim = 0; dim < view.sizes.size(); ++dim) {
    if (view.strides[dim] == 0 || std::ranges::count(view.strides, view.strides[dim]) > 1) {
      return true;
    }
  }
  return false;
}

// One call, on which the two sides began with the same tensor.
struct Call {
  const Case& test;
  const Step* step;    // Null for the op.
  const View* source;  // Null for the op.

  bool is(StepOp op) const { return step != nullptr && step->op == op; }
  IntList strides() const { return step != nullptr ? step->strides : test.strides; }
  bool gives_strides() const {
    return !strides().empty() || (step == nullptr && test.op == Op::View);
  }
  // PyTorch's call is then `view`, which keeps the count and makes no promise of a dim order.
  bool is_alias_by_sizes() const {
    return is(StepOp::Alias) && step->strides.empty() && step->dim_order.empty();
  }
};

// The rules refuse, and PyTorch accepts.
std::optional<Difference> name_refusal(const Call& call, std::optional<Reason> reason,
                                       const RulesTrace& rules) {
  using enum Reason;
  if (rules.refused_values) return Difference::CastPolicy;
  if (!reason) return std::nullopt;
  switch (*reason) {
    case RankLimit: return Difference::RankLimit;
    case StrideMismatch: return Difference::DenseOnly;
    case ValueRange:
    case NumelOverflow:
    case StrideOverflow:
    case NbytesOverflow: return Difference::NarrowIntegers;
    case BufferSize: return Difference::ExactBuffer;
    case DimOrderLength:
    case DimOrderInvalid:
    case DimOrderMismatch:
      return call.gives_strides() ? std::optional(Difference::DimOrderCheck) : std::nullopt;
    case NegativeSize:
      return call.is_alias_by_sizes() ? Difference::AliasPolicy : Difference::NegativeSize;
    case NotDense:
      return call.is(StepOp::Alias) ? Difference::AliasPolicy : Difference::ResizePolicy;
    case ViewTooLarge: return Difference::AliasPolicy;
    case RankChange:
    case StaticShape:
    case OverCapacity: return Difference::ResizePolicy;
    case NotOnCpu:
    case SameDevice:
    case NoData: return Difference::DevicePolicy;
    case Overlap: return Difference::OverlapPolicy;
    default: return std::nullopt;
  }
}

// The rules accept and make `view`, and PyTorch refuses.
std::optional<Difference> name_acceptance(const Call& call, const View& view,
                                          const reference::Trace& pytorch) {
  const bool is_empty = view.sizes.contains(0);
  if (call.step == nullptr && pytorch.op.refusal == Refusal::EmptyOverflow) {
    return Difference::AtenOverflow;
  }
  const IntList given = call.strides();
  if (std::ranges::any_of(given, [](std::int64_t stride) { return stride < 0; }) &&
      reach_the_same(view, given)) {
    return Difference::Size1Stride;
  }
  if (call.is_alias_by_sizes()) return Difference::AliasPolicy;
  // A tensor with null data is cloned to any dtype.
  if (call.is(StepOp::Clone) && call.step->dtype && is_empty) return Difference::CastPolicy;
  if ((call.is(StepOp::Alias) || call.is(StepOp::Resize)) && is_empty) {
    return Difference::AtenOverflow;
  }
  return std::nullopt;
}

// Both accept, and their tensors differ.
std::optional<Difference> name_layout(const Call& call, const View& ours, const View& theirs) {
  if (ours.sizes != theirs.sizes || ours.storage_offset != theirs.storage_offset) {
    return std::nullopt;
  }
  if (reach_the_same(ours, theirs.strides)) return Difference::Size1Stride;
  if (call.is_alias_by_sizes()) return Difference::AliasPolicy;
  if (call.is(StepOp::Resize)) return Difference::ResizePolicy;
  if (call.is(StepOp::Clone) || call.is(StepOp::To)) {
    // PyTorch keeps any strides of a tensor with no elements, and breaks ties in its own way.
    if (ours.sizes.contains(0) || has_tied_or_zero_strides(*call.source)) {
      return Difference::CloneOrder;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Divergence> find_divergence(const Case& test, const RulesTrace& rules,
                                          const Outcome& expected,
                                          const reference::Trace& pytorch) {
  const auto [ours, theirs] = std::ranges::mismatch(rules.views, pytorch.views);
  const bool we_accept = ours != rules.views.end();
  const bool they_accept = theirs != pytorch.views.end();
  if (!we_accept && !they_accept) return std::nullopt;
  const auto index = static_cast<std::size_t>(ours - rules.views.begin());
  const Call call{test, index == 0 ? nullptr : &test.then[index - 1],
                  index == 0 ? nullptr : &ours[-1]};
  if (!we_accept) return Divergence{name_refusal(call, expected.reason, rules)};
  // PyTorch takes wrapped strides that are given to it as they are, so they may show only later.
  if (rules.first_wrap && *rules.first_wrap <= index) return Divergence{Difference::NarrowIntegers};
  return Divergence{they_accept ? name_layout(call, *ours, *theirs)
                                : name_acceptance(call, *ours, pytorch)};
}

}  // namespace layoutcheck
