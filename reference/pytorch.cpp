#include "reference/pytorch.h"

#include <algorithm>
#include <limits>

#include "reference/dtypes.h"

namespace layoutcheck::reference {
namespace {

std::int64_t buffer_count(const Request& request, const AtenLayout& layout) {
  return request.buffer_bytes.value_or(layout.nbytes) / item_size(request.dtype);
}

// The same positions in the buffer, reached by positive strides, and the dims that then run
// backwards.
struct Unreversed {
  View view;
  Dims reversed;
};

std::optional<Unreversed> unreversed(const View& view) {
  const auto is_negative = [](std::int64_t value) { return value < 0; };
  if (view.strides.size() != view.sizes.size() || std::ranges::any_of(view.sizes, is_negative)) {
    return std::nullopt;
  }
  Unreversed result{view, {}};
  const bool is_empty = view.sizes.contains(0);
  if (is_empty) result.view.storage_offset = 0;
  for (std::int64_t dim = 0; dim < std::ssize(view.sizes); ++dim) {
    std::int64_t& stride = result.view.strides[dim];
    if (is_empty || view.sizes[dim] == 1) stride = 0;
    if (stride >= 0) continue;
    if (stride == std::numeric_limits<std::int64_t>::min()) return std::nullopt;
    stride = -stride;
    const auto reach = count_elements({view.sizes[dim] - 1, stride});
    if (!reach || *reach > result.view.storage_offset) return std::nullopt;
    result.view.storage_offset -= *reach;
    result.reversed.push_back(dim);
  }
  return result;
}

bool depends_on_strides(const Step& step) {
  return step.op == StepOp::Alias || step.op == StepOp::Resize || step.op == StepOp::AsStrided ||
         !step.copy;
}

}  // namespace

Request request_of(const Case& test) {
  const ScalarType dtype = test.is_typed() ? test.dtype_or_default() : ScalarType::Byte;
  Request request{test.sizes, test.dim_order,    test.strides,
                  dtype,      test.buffer_bytes, test.storage_offset};
  if (test.op == Op::FromValues) {
    request.buffer_bytes =
        count_bytes(test.count, dtype).value_or(std::numeric_limits<std::int64_t>::max());
  }
  return request;
}

bool PyTorch::take_op(const Case& test, DataUse data, bool needs_tensor) {
  const Request request = request_of(test);
  AtenLayout& layout = trace_.op;
  if (test.op == Op::View || !test.strides.empty()) {
    Shapes::as_strided(request, layout);
  } else {
    shapes_.empty_permuted(request, layout);
  }
  if (layout.refusal ||
      (!takes_buffer(test.op) && !takes_values(test, buffer_count(request, layout)))) {
    return false;
  }
  trace_.views.emplace_back(test.sizes, layout.strides, test.storage_offset);
  if (!needs_tensor) return true;
  tensor_.start(test, buffer_count(request, layout), data);
  return tensor_.as_strided(test.sizes, layout.strides, test.storage_offset);
}

bool PyTorch::take_step(const Step& step) {
  return step.device.index < device_count_ && tensor_.apply(step);
}

// Once one digest is unknown, so are all that follow.
void PyTorch::add_earlier_digest(std::size_t step, Outcome& outcome) const {
  const auto digest = outcome.earlier_digests.size() == step ? tensor_.digest() : std::nullopt;
  if (digest) outcome.earlier_digests.push_back(*digest);
}

void PyTorch::describe(const Case& test, DataUse data, Outcome& outcome) const {
  outcome.verdict = Verdict::Accept;
  outcome.sizes = tensor_.view().sizes;
  outcome.numel = tensor_.numel();
  if (test.is_typed()) outcome.dtype = tensor_.dtype();
  outcome.device = tensor_.device();
  outcome.digest = tensor_.digest();
  if (is_random(test.op)) outcome.range = range_of(test);
  if (data == DataUse::Elements) outcome.elements = tensor_.values();
}

const Trace& PyTorch::run(const Case& test, DataUse data, Outcome* outcome) {
  std::vector<View>& views = trace_.views;
  views.clear();
  if (outcome != nullptr) outcome->clear();
  bool accepted = take_op(test, data, outcome != nullptr || !test.then.empty());
  for (std::size_t step = 0; accepted && step < test.then.size(); ++step) {
    if (outcome != nullptr) add_earlier_digest(step, *outcome);
    accepted = take_step(test.then[step]);
    if (accepted) views.push_back(tensor_.view());
  }
  if (outcome == nullptr) return trace_;
  if (accepted) {
    describe(test, data, *outcome);
    outcome->strides = views.back().strides;
    outcome->storage_offset = views.back().storage_offset;
  } else {
    outcome->verdict = Verdict::Reject;
    outcome->step = std::ssize(views);
  }
  return trace_;
}

bool PyTorch::take_extended_op(const Case& test, DataUse data) {
  const auto positive = unreversed({test.sizes, test.strides, test.storage_offset});
  if (!positive || !test.keeps_strides()) return false;
  Case restated = test;
  restated.strides = positive->view.strides;
  restated.storage_offset = positive->view.storage_offset;
  if (!take_op(restated, data, true)) return false;
  tensor_.flip(positive->reversed);
  return true;
}

// `view` is the source's. It becomes the result's, or empty if the step does not say what that is.
bool PyTorch::take_extended_step(const Step& step, View& view) {
  const View source = std::exchange(view, {});
  Step restated = step;
  if (step.op == StepOp::AsStrided) {
    view = {step.sizes, step.strides};
    if (__builtin_add_overflow(source.storage_offset, step.offset_increment,
                               &view.storage_offset) &&
        !step.sizes.contains(0)) {
      return false;
    }
    const auto positive = unreversed(view);
    if (!positive ||
        !tensor_.as_strided(step.sizes, positive->view.strides, positive->view.storage_offset)) {
      return false;
    }
    tensor_.flip(positive->reversed);
    return true;
  }
  // A stride or an offset that reaches no element may overflow in PyTorch, and does not matter.
  if (const auto plain = unreversed(source)) {
    tensor_.as_strided(source.sizes, plain->view.strides, plain->view.storage_offset);
  }
  if (step.op == StepOp::Slice && step.step < 0 && step.dim >= -std::ssize(source.sizes) &&
      step.dim < std::ssize(source.sizes)) {
    tensor_.flip({step.dim});
    // Index i from the front is index -1 - i of the flipped dim.
    restated.start = ~step.start;
    restated.end = ~step.end;
    // A step past the size takes one index, whatever it is.
    const std::int64_t size =
        source.sizes[step.dim < 0 ? step.dim + std::ssize(source.sizes) : step.dim];
    restated.step = -std::max(step.step, -std::max<std::int64_t>(size, 1));
  } else if (step.op == StepOp::Reshape) {
    for (std::int64_t& size : restated.sizes) size = std::max<std::int64_t>(size, -1);
  } else if (step.op == StepOp::Copy) {
    const auto positive =
        unreversed({source.sizes, step.strides, std::numeric_limits<std::int64_t>::max()});
    if (positive) restated.strides = positive->view.strides;
  }
  return take_step(restated);
}

Outcome PyTorch::run_extended(const Case& test, DataUse data, std::size_t calls) {
  Outcome outcome;
  const auto refused_at = [&](std::size_t call) {
    outcome.verdict = Verdict::Reject;
    outcome.step = static_cast<std::int64_t>(call);
    return outcome;
  };
  bool is_extended = !take_op(test, data, true);
  if (is_extended && (calls == 0 || !take_extended_op(test, data))) return refused_at(0);
  View view{test.sizes, test.strides,
            test.storage_offset};  // Known only if a call has just given it.
  for (std::size_t done = 0; done < test.then.size(); ++done) {
    const Step& step = test.then[done];
    add_earlier_digest(done, outcome);
    if (is_extended && depends_on_strides(step)) return outcome;
    view = tensor_.view();
    if (take_step(step)) {
      view = {};
    } else if (done + 1 < calls && take_extended_step(step, view)) {
      is_extended = true;
    } else {
      return refused_at(done + 1);
    }
  }
  describe(test, data, outcome);
  if (!view.strides.empty()) {
    outcome.strides = view.strides;
    outcome.storage_offset = view.storage_offset;
  }
  return outcome;
}

}  // namespace layoutcheck::reference
