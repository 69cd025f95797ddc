#include "fuzz/rules/rules.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "fuzz/rules/value_rules.h"
#include "reference/dtypes.h"
#include "reference/pytorch.h"

namespace layoutcheck {

using reference::Request;
using reference::View;

// Follows one case through its calls. Each `take_` function returns whether the call is accepted.
class Rules::Run {
 public:
  Run(Rules& owner, const Case& test, DataUse data, const Leeway& leeway, Outcome& expected)
      : owner_(owner),
        trace_(owner.trace_),
        aten_(owner.aten_),
        test_(test),
        data_(is_random(test.op) || test.op == Op::Validate ? DataUse::None : data),
        leeway_(leeway),
        expected_(expected),
        layout_rules_(test.profile, leeway),
        dtype_(test.dtype_or_default()) {}

  void run(const reference::AtenLayout& op) {
    if (!take_op(op)) return;
    for (const Step& step : test_.then) {
      if (const auto before = digest()) expected_.earlier_digests.push_back(*before);
      if (!take_step(step)) return;
    }
    describe_tensor();
  }

 private:
  const View& tensor() const { return trace_.views.back(); }
  std::size_t call() const { return trace_.views.size(); }

  void note(Hazard hazard) { trace_.hazard = std::min(hazard, trace_.hazard.value_or(hazard)); }

  // Without a reason, the rules refuse because PyTorch does, and any reason will do.
  bool refuse(std::optional<Reason> reason) {
    expected_.verdict = Verdict::Reject;
    expected_.step = static_cast<std::int64_t>(call());
    expected_.reason = reason;
    return false;
  }

  bool take_values(std::optional<ValueRefusal> refusal) {
    if (!refusal) return true;
    trace_.met_lossy_values |= refusal->is_optional;
    if (refusal->is_optional && leeway_.accepts_lossy_values) {
      trace_.took_leeway = true;
      data_ = DataUse::None;  // Lost values have no right result.
      return true;
    }
    trace_.refused_values = true;
    return refuse(refusal->reason);
  }

  void check_dense(const Request& request) {
    reference::AtenLayout aten;
    request.strides.empty() ? owner_.shapes_.empty_permuted(request, aten)
                            : reference::Shapes::as_strided(request, aten);
    layout_rules_.check_dense(request, aten, {}, checked_);
  }

  void check_view(const Request& request) {
    reference::AtenLayout aten;
    reference::Shapes::as_strided(request, aten);
    layout_rules_.check_view(request, aten, checked_);
  }

  // Applies the checked layout to the current tensor. Returns false if the layout was rejected.
  bool take_layout(const Dims& sizes, std::int64_t storage_offset) {
    if (checked_.order_hazard) note(*checked_.order_hazard);
    trace_.mismatched_dim = checked_.mismatched_dim;
    if (checked_.refusal) return refuse(checked_.refusal);
    if (checked_.strides_wrap) {
      if (leeway_.refuses_wrap_at == call()) {
        trace_.took_leeway = true;
        return refuse(Reason::StrideOverflow);
      }
      if (test_.op != Op::Validate) note(Hazard::StrideWrap);
      if (!trace_.first_wrap) trace_.first_wrap = call();
    }
    trace_.took_leeway |= checked_.took_leeway;
    trace_.views.emplace_back(sizes, checked_.strides, storage_offset);
    order_ = checked_.dim_order;
    numel_ = checked_.numel;
    return true;
  }

  bool take_op(const reference::AtenLayout& op) {
    const Request request = reference::request_of(test_);
    if (test_.op == Op::View) {
      layout_rules_.check_view(request, op, checked_);
    } else {
      const auto buffer =
          test_.op == Op::FromBlob ? DenseCall::Buffer::AtLeast : DenseCall::Buffer::Exact;
      layout_rules_.check_dense(request, op, {buffer, test_.op == Op::Validate}, checked_);
    }
    if (!takes_buffer(test_.op) && !checked_.refusal && !take_values(check_values(test_))) {
      return false;
    }
    if (!take_layout(test_.sizes, test_.storage_offset)) return false;
    if (test_.then.empty() && data_ == DataUse::None) return true;

    capacity_ = numel_;
    has_data_ = borrows_buffer(test_.op) || numel_ > 0;
    dense_ = test_.op != Op::View || owner_.shapes_.is_dense(test_.sizes, checked_.strides);
    static_ = test_.dynamism == Dynamism::Static || test_.sizes.empty();
    aten_.start(test_, test_.buffer_bytes.value_or(checked_.nbytes) / item_size(dtype_), data_);
    return true;
  }

  bool take_step(const Step& step) {
    switch (spec_of(step.op).rule) {
      case StepRule::Alias: return take_alias(step);
      case StepRule::Resize: return take_resize(step.sizes);
      case StepRule::Clone: return take_clone(step.dtype.value_or(dtype_));
      case StepRule::To: return take_transfer(step.device);
      case StepRule::Copy: return take_copy(step.strides);
      case StepRule::View:
      case StepRule::ViewOrCopy: return take_as_pytorch_does(step);
    }
    std::unreachable();
  }

  bool take_alias(const Step& step) {
    const Dims sizes = step.sizes.empty() ? tensor().sizes : step.sizes;
    const bool keeps_order =
        step.dim_order.empty() && step.strides.empty() && sizes.size() == tensor().sizes.size();
    check_dense({sizes, keeps_order ? order_ : step.dim_order, step.strides, dtype_});
    if (checked_.refusal == Reason::ValueRange) return refuse(Reason::ValueRange);
    if (!dense_) return refuse(Reason::NotDense);
    const auto numel = layout_rules_.count(sizes);
    if (!numel) return refuse(numel.error());
    if (*numel > numel_) return refuse(Reason::ViewTooLarge);
    if (!take_layout(sizes, tensor().storage_offset)) return false;
    capacity_ = numel_;
    return true;
  }

  bool take_resize(const Dims& sizes) {
    check_dense({sizes, order_, {}, dtype_});
    if (checked_.refusal == Reason::ValueRange) return refuse(Reason::ValueRange);
    if (!dense_) return refuse(Reason::NotDense);
    if (sizes.size() != tensor().sizes.size()) return refuse(Reason::RankChange);
    if (static_ && sizes != tensor().sizes) return refuse(Reason::StaticShape);
    if (checked_.refusal == Reason::NbytesOverflow ||
        (!checked_.refusal && checked_.numel > capacity_)) {
      return refuse(Reason::OverCapacity);
    }
    return take_layout(sizes, tensor().storage_offset);
  }

  bool take_clone(ScalarType dtype) {
    if (!device_.is_cpu()) return refuse(Reason::NotOnCpu);
    check_dense({tensor().sizes, order_, {}, dtype});
    // With no data, no cast is checked.
    if (!checked_.refusal && has_data_ && !take_values(check_cast(dtype_, dtype))) return false;
    return take_new_buffer(dtype, true, numel_ > 0);
  }

  bool take_transfer(Device device) {
    if (device.is_cpu() == device_.is_cpu()) return refuse(Reason::SameDevice);
    if (!has_data_) return refuse(Reason::NoData);
    check_dense({tensor().sizes, order_, {}, dtype_});
    if (!checked_.refusal && device.index >= owner_.device_count_) {
      return refuse(Reason::DeviceError);
    }
    device_ = device;
    return take_new_buffer(dtype_, true, numel_ > 0 || !device.is_cpu());
  }

  bool take_copy(const Dims& strides) {
    check_view({tensor().sizes, {}, strides, dtype_});
    if (checked_.refusal) return refuse(checked_.refusal);
    if (!device_.is_cpu()) return refuse(Reason::NotOnCpu);
    if (!allows_destination(tensor().sizes, checked_)) return refuse(Reason::Overlap);
    static_ = tensor().sizes.empty();
    return take_new_buffer(dtype_, owner_.shapes_.is_dense(tensor().sizes, strides), true);
  }

  // The same sizes and elements, under the checked layout.
  bool take_new_buffer(ScalarType dtype, bool dense, bool has_data) {
    const bool copies_elements = !checked_.refusal && has_elements() && has_values(dtype);
    if (copies_elements) lay_out_aten();
    if (!take_layout(Dims(tensor().sizes), 0)) return false;
    if (copies_elements) {
      aten_.copy_to(checked_.strides, dtype);
    } else {
      aten_.start({.op = Op::Empty, .dtype = dtype}, checked_.nbytes / item_size(dtype),
                  DataUse::None);
    }
    dtype_ = dtype;
    capacity_ = numel_;
    dense_ = dense;
    has_data_ = has_data;
    return true;
  }

  // ATen makes the call on the tensor as the rules have it. The result must then pass as a view.
  bool take_as_pytorch_does(const Step& step) {
    const View& source = tensor();
    if (std::ranges::any_of(source.strides, [](std::int64_t stride) { return stride < 0; })) {
      return refuse(Reason::NegativeStride);
    }
    if (dense_ && reference::span_of(source.sizes, source.strides) != numel_) {
      return refuse(Reason::StrideOverflow);
    }
    lay_out_aten();
    if (!aten_.apply(step)) return refuse(std::nullopt);
    if (overflows_atens_count(step, source.sizes)) return refuse(Reason::ValueRange);
    const View result = aten_.view();
    check_view({result.sizes, {}, result.strides, dtype_, {}, result.storage_offset});
    if (!take_layout(result.sizes, result.storage_offset)) return false;
    capacity_ = numel_;
    dense_ = owner_.shapes_.is_dense(result.sizes, result.strides);
    static_ |= result.sizes.empty();
    if (aten_.was_copied()) has_data_ = numel_ > 0 || !device_.is_cpu();
    return true;
  }

  // ATen adds the step to the size of a sliced dim, and gives a wrong size if that overflows.
  static bool overflows_atens_count(const Step& step, const Dims& sizes) {
    return step.step > 1 &&
           step.step - 1 > std::numeric_limits<std::int64_t>::max() -
                               sizes[step.dim < 0 ? step.dim + std::ssize(sizes) : step.dim];
  }

  bool has_elements() const { return data_ != DataUse::None && numel_ > 0 && has_values(dtype_); }

  // `aten_` always has the tensor's buffer. It is given the layout only when that is needed.
  void lay_out_aten() {
    if (aten_.view() == tensor()) return;
    aten_.as_strided(tensor().sizes, tensor().strides, tensor().storage_offset);
  }

  std::optional<Digest> digest() {
    if (data_ == DataUse::None) return std::nullopt;
    if (!has_elements()) return Digest{};
    lay_out_aten();
    return aten_.digest();
  }

  void describe_tensor() {
    expected_.verdict = Verdict::Accept;
    expected_.sizes = tensor().sizes;
    expected_.dim_order = order_;
    expected_.strides = tensor().strides;
    if (test_.op == Op::View || !test_.then.empty()) {
      expected_.storage_offset = tensor().storage_offset;
    }
    expected_.numel = numel_;
    if (test_.is_typed()) expected_.dtype = dtype_;
    if (test_.op != Op::Validate) {
      expected_.device = device_;
    } else if (test_.is_typed()) {
      expected_.nbytes = checked_.nbytes;
    }
    if (is_random(test_.op) && !trace_.met_lossy_values) {
      expected_.range = reference::range_of(test_);
    }
    if (has_values(dtype_)) expected_.digest = digest();
    if (data_ == DataUse::Elements && has_elements()) expected_.elements = aten_.values();
  }

  Rules& owner_;
  RulesTrace& trace_;
  reference::Tensor& aten_;
  const Case& test_;
  DataUse data_;
  const Leeway& leeway_;
  Outcome& expected_;
  LayoutRules layout_rules_;
  CheckedLayout checked_;  // Of the call in hand.

  // The rest of the current tensor's state. Its view is the last of the trace.
  Dims order_;
  std::int64_t numel_ = 0;
  std::int64_t capacity_ = 0;
  ScalarType dtype_;
  Device device_;
  bool dense_ = true;
  bool static_ = false;
  bool has_data_ = false;
};

const RulesTrace& Rules::run(const Case& test, const reference::AtenLayout& op, DataUse data,
                             const Leeway& leeway, Outcome& expected) {
  trace_.views.clear();
  trace_ = {.views = std::move(trace_.views), .hazard = {}, .first_wrap = {}};
  expected.clear();
  Run(*this, test, data, leeway, expected).run(op);
  return trace_;
}

}  // namespace layoutcheck
