#include "fuzz/rules/rules.h"

#include <algorithm>

#include "fuzz/rules/value_rules.h"

namespace layoutcheck {
namespace {

using reference::Refusal;
using reference::Request;

// The difference under which the rules may refuse what PyTorch accepts. A reason that is not here
// has none, so the two parting on it is a finding.
std::optional<Difference> difference_behind(Reason reason) {
  using enum Reason;
  switch (reason) {
    case RankLimit: return Difference::RankLimit;
    case StrideMismatch: return Difference::DenseOnly;
    case ValueRange:
    case NumelOverflow:
    case StrideOverflow:
    case NbytesOverflow: return Difference::NarrowIntegers;
    case BufferSize: return Difference::ExactBuffer;
    default: return std::nullopt;
  }
}

bool differ_only_on_size1_dims(IntList sizes, IntList a, IntList b) {
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1 && a[dim] != b[dim]) return false;
  }
  return !std::ranges::equal(a, b);
}

}  // namespace

// One case's way through its calls. Each `take_` function returns whether the call is accepted.
class Forecaster::Walk {
 public:
  Walk(Forecaster& owner, const Case& test, DataUse data, const Leeway& leeway, Outcome& expected)
      : shapes_(*owner.shapes_),
        elements_(*owner.elements_),
        device_count_(owner.device_count_),
        test_(test),
        data_(is_random(test.op) || test.op == Op::Validate ? DataUse::None : data),
        leeway_(leeway),
        expected_(expected),
        policy_(shapes_, test.profile, leeway),
        dtype_(test.dtype_or_default()) {}

  Forecast run() {
    expected_.clear();
    bool accepted = take_op();
    while (accepted && stage_ < test_.then.size()) {
      if (data_ != DataUse::None) expected_.earlier_digests.push_back(digest());
      accepted = take_step(test_.then[stage_++]);
    }
    if (accepted) report_tensor();
    return forecast_;
  }

  Outcome pytorch() const {
    if (ruling_.pytorch.refusal || pytorch_refuses_call_) {
      return {.verdict = Verdict::Reject, .step = stage_};
    }
    return {.verdict = Verdict::Accept,
            .sizes = *asked_sizes_,
            .strides = ruling_.pytorch.strides,
            .numel = ruling_.pytorch.numel};
  }

 private:
  void note(std::optional<Difference> difference) {
    if (!difference) {
      forecast_.is_unlisted = true;
    } else if (!forecast_.difference) {
      forecast_.difference = difference;
    }
  }
  void note(Hazard hazard) {
    forecast_.hazard = std::min(hazard, forecast_.hazard.value_or(hazard));
  }

  bool refuse(Reason reason, std::optional<Difference> difference) {
    expected_.reject(stage_, reason);
    if (!ruling_.pytorch.refusal && !pytorch_refuses_call_) note(difference);
    return false;
  }
  bool refuse(Reason reason) { return refuse(reason, difference_behind(reason)); }

  // Names the way in which PyTorch parts from a layout that the rules accept, if it does.
  void compare_with_pytorch(const Request& request, std::optional<Difference> keeps_order) {
    const reference::Answer& pytorch = ruling_.pytorch;
    if (pytorch.refusal == Refusal::EmptyOverflow) return note(Difference::AtenOverflow);
    if (!pytorch.refusal && pytorch.strides == ruling_.strides) return;
    if (ruling_.strides_wrap) return note(Difference::NarrowIntegers);
    if (!pytorch.refusal && keeps_order) return note(keeps_order);
    const bool is_about_strides = !pytorch.refusal || pytorch.refusal == Refusal::NegativeStride;
    const IntList strides = request.strides.empty() ? IntList(pytorch.strides) : request.strides;
    const bool replaced =
        is_about_strides && differ_only_on_size1_dims(request.sizes, strides, ruling_.strides);
    note(replaced ? std::optional(Difference::Size1Stride) : std::nullopt);
  }

  // Ends a call on the layout's ruling. If that accepts, it is the tensor from here on.
  bool take_layout(const Request& request, std::optional<Difference> keeps_order = {}) {
    if (ruling_.order_hazard) note(*ruling_.order_hazard);
    if (ruling_.refusal) return refuse(*ruling_.refusal);
    if (ruling_.strides_wrap && leeway_.refuses_wrap_at == stage_) {
      forecast_.took_leeway = true;
      return refuse(Reason::StrideOverflow);
    }
    if (ruling_.strides_wrap && test_.op != Op::Validate) note(Hazard::StrideWrap);
    forecast_.took_leeway |= ruling_.took_leeway;
    compare_with_pytorch(request, keeps_order);
    order_ = ruling_.dim_order;
    sizes_ = asked_sizes_;
    numel_ = ruling_.numel;
    return true;
  }

  void start_buffer(std::int64_t nbytes, bool has_data) {
    capacity_ = numel_;
    buffer_bytes_ = nbytes;
    offset_ = 0;
    has_data_ = has_data;
  }

  bool take_op() {
    const ScalarType dtype = test_.is_typed() ? dtype_ : ScalarType::Byte;
    Request request{test_.sizes, test_.dim_order,    test_.strides,
                    dtype,       test_.buffer_bytes, test_.storage_offset};
    if (test_.op == Op::FromValues) request.buffer_bytes = shapes_.nbytes(test_.count, dtype);
    const auto buffer =
        test_.op == Op::FromBlob ? DenseCall::Buffer::AtLeast : DenseCall::Buffer::Exact;
    if (test_.op == Op::View) {
      policy_.rule_view(request, ruling_);
    } else {
      policy_.rule_dense(request, {buffer, test_.op == Op::Validate}, ruling_);
    }
    if (test_.op == Op::FromValues && !ruling_.refusal && !request.buffer_bytes) {
      return refuse(Reason::BufferSize);
    }
    if (!takes_buffer(test_.op) && !ruling_.refusal) {
      const ValueRuling values = rule_values(test_);
      pytorch_refuses_call_ = !values.pytorch_accepts;
      if (values.refusal) return refuse(*values.refusal, Difference::CastPolicy);
      if (pytorch_refuses_call_) note(std::nullopt);
    }
    if (!take_layout(request)) return false;

    const bool borrows = test_.op == Op::FromBlob || test_.op == Op::View;
    start_buffer(test_.buffer_bytes.value_or(ruling_.nbytes), borrows || numel_ > 0);
    offset_ = test_.storage_offset;
    dense_ = test_.op != Op::View || shapes_.is_dense(*sizes_, ruling_.strides);
    static_ = test_.dynamism == Dynamism::Static || sizes_->empty();
    if (!has_elements()) return true;
    const std::int64_t count = ruling_.nbytes / item_size(dtype_);
    if (is_constant(test_.op)) {
      elements_.fill_with(count, test_.fill_value(), dtype_);
    } else {
      elements_.fill_by_position(count, test_.op == Op::FromValues ? test_.source_dtype : dtype_,
                                 dtype_);
    }
    reread_elements();
    return true;
  }

  bool take_step(const Step& step) {
    pytorch_refuses_call_ = false;
    asked_sizes_ = step.op == StepOp::Resize || !step.sizes.empty() ? &step.sizes : sizes_;
    switch (step.op) {
      case StepOp::Alias: return take_alias(step);
      case StepOp::Resize: return take_resize();
      case StepOp::Clone: return take_clone(step.dtype.value_or(dtype_));
      case StepOp::To: return take_transfer(step.device);
      case StepOp::Copy: return take_copy(step.strides);
    }
    return false;
  }

  bool take_alias(const Step& step) {
    const Dims& sizes = *asked_sizes_;
    const std::int64_t room =
        capacity_ == 0 ? 0 : buffer_bytes_ - shapes_.nbytes(offset_, dtype_).value_or(0);
    Request request{sizes, step.dim_order, step.strides, dtype_, room};
    const bool keeps_order =
        step.dim_order.empty() && step.strides.empty() && sizes.size() == sizes_->size();
    if (keeps_order) request.dim_order = order_;
    policy_.rule_dense(request, {}, ruling_);
    // Given only sizes, PyTorch's view is row-major.
    if (keeps_order && !step.sizes.empty()) {
      shapes_.empty_permuted({sizes, {}, {}, dtype_, room}, ruling_.pytorch);
    }

    if (ruling_.refusal == Reason::ValueRange) return refuse(Reason::ValueRange);
    if (!dense_) return refuse(Reason::NotDense, Difference::AliasPolicy);
    const auto numel = ruling_.refusal ? policy_.count(sizes) : ruling_.numel;
    if (!numel) return refuse(numel.error());
    if (*numel > numel_) return refuse(Reason::ViewTooLarge, Difference::AliasPolicy);
    if (!take_layout(request,
                     keeps_order ? std::optional(Difference::AliasPolicy) : std::nullopt)) {
      return false;
    }
    capacity_ = numel_;
    reread_elements();
    return true;
  }

  bool take_resize() {
    const Dims& sizes = *asked_sizes_;
    const Request request{sizes, order_, {}, dtype_};
    policy_.rule_dense(request, {}, ruling_);
    shapes_.empty_permuted({sizes, {}, {}, dtype_}, ruling_.pytorch);  // resize_ drops the order.

    if (ruling_.refusal == Reason::ValueRange) return refuse(Reason::ValueRange);
    if (!dense_) return refuse(Reason::NotDense, Difference::ResizePolicy);
    if (sizes.size() != sizes_->size()) return refuse(Reason::RankChange, Difference::ResizePolicy);
    if (static_ && sizes != *sizes_) return refuse(Reason::StaticShape, Difference::ResizePolicy);
    if (ruling_.refusal == Reason::NbytesOverflow ||
        (!ruling_.refusal && ruling_.numel > capacity_)) {
      return refuse(Reason::OverCapacity, Difference::ResizePolicy);
    }
    if (!take_layout(request, Difference::ResizePolicy)) return false;
    reread_elements();
    return true;
  }

  bool take_clone(ScalarType dtype) {
    const Request request{*sizes_, order_, {}, dtype};
    policy_.rule_dense(request, {}, ruling_);
    const ValueRuling cast = rule_cast(dtype_, dtype);
    pytorch_refuses_call_ = !cast.pytorch_accepts;
    if (!device_.is_cpu()) return refuse(Reason::NotOnCpu, Difference::DevicePolicy);
    if (!ruling_.refusal && cast.refusal && has_data_) {
      return refuse(*cast.refusal, Difference::CastPolicy);
    }
    if (!take_layout(request)) return false;
    // With no data, no cast is checked.
    if (pytorch_refuses_call_) {
      note(has_data_ ? std::nullopt : std::optional(Difference::CastPolicy));
    }
    dtype_ = dtype;
    move_to_new_buffer(true, numel_ > 0);
    return true;
  }

  bool take_transfer(Device device) {
    const Request request{*sizes_, order_, {}, dtype_};
    policy_.rule_dense(request, {}, ruling_);
    pytorch_refuses_call_ = device.index >= device_count_;
    if (device.is_cpu() == device_.is_cpu()) {
      return refuse(Reason::SameDevice, Difference::DevicePolicy);
    }
    if (!has_data_) return refuse(Reason::NoData, Difference::DevicePolicy);
    if (!ruling_.refusal && pytorch_refuses_call_) return refuse(Reason::DeviceError);
    if (!take_layout(request)) return false;
    device_ = device;
    move_to_new_buffer(true, numel_ > 0 || !device.is_cpu());
    return true;
  }

  bool take_copy(const Dims& strides) {
    const Request request{*sizes_, {}, strides, dtype_};
    policy_.rule_view(request, ruling_);
    if (!ruling_.refusal) {
      pytorch_refuses_call_ = shapes_.refuses_destination(*sizes_, strides);
      if (!device_.is_cpu()) return refuse(Reason::NotOnCpu, Difference::DevicePolicy);
      if (!policy_.allows_destination(*sizes_, ruling_)) {
        return refuse(Reason::Overlap, Difference::OverlapPolicy);
      }
      if (pytorch_refuses_call_) note(std::nullopt);
    }
    if (!take_layout(request)) return false;
    static_ = sizes_->empty();
    move_to_new_buffer(shapes_.is_dense(*sizes_, strides), true);
    return true;
  }

  void move_to_new_buffer(bool dense, bool has_data) {
    start_buffer(ruling_.nbytes, has_data);
    dense_ = dense;
    if (has_elements()) elements_.copy_to(ruling_.strides, dtype_);
  }

  bool has_elements() const { return data_ != DataUse::None && numel_ > 0 && has_values(dtype_); }
  void reread_elements() {
    if (has_elements()) elements_.as_strided(*sizes_, ruling_.strides, offset_);
  }
  Digest digest() { return has_elements() ? elements_.digest() : Digest{}; }

  void report_tensor() {
    expected_.verdict = Verdict::Accept;
    expected_.sizes = *sizes_;
    expected_.dim_order = order_;
    expected_.strides = ruling_.strides;
    expected_.numel = numel_;
    if (test_.is_typed()) expected_.dtype = dtype_;
    if (test_.op != Op::Validate) {
      expected_.device = device_;
    } else if (test_.is_typed()) {
      expected_.nbytes = ruling_.nbytes;
    }
    if (is_random(test_.op)) expected_.range = allowed_range(test_);
    if (data_ != DataUse::None && has_values(dtype_)) expected_.digest = digest();
    if (data_ == DataUse::Elements && has_elements()) expected_.elements = elements_.values();
  }

  reference::Shapes& shapes_;
  reference::Elements& elements_;
  int device_count_;
  const Case& test_;
  DataUse data_;
  const Leeway& leeway_;
  Outcome& expected_;
  LayoutPolicy policy_;
  Forecast forecast_;

  // The call in hand.
  std::size_t stage_ = 0;
  const Dims* asked_sizes_ = &test_.sizes;
  Ruling ruling_;
  bool pytorch_refuses_call_ = false;  // For a cause other than the layout.

  // The tensor so far. Its strides are those of the last ruling that was accepted.
  const Dims* sizes_ = &test_.sizes;
  Dims order_;
  std::int64_t numel_ = 0;
  std::int64_t capacity_ = 0;
  std::int64_t buffer_bytes_ = 0;
  std::int64_t offset_ = 0;
  ScalarType dtype_;
  Device device_;
  bool dense_ = true;
  bool static_ = false;
  bool has_data_ = false;
};

Forecast Forecaster::forecast(const Case& test, DataUse data, const Leeway& leeway,
                              Outcome& expected, Outcome* pytorch) {
  Walk walk(*this, test, data, leeway, expected);
  const Forecast result = walk.run();
  if (pytorch != nullptr) *pytorch = walk.pytorch();
  return result;
}

}  // namespace layoutcheck
