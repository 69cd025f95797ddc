#include "fuzz/adapters/libtorch/plain_calls.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/footprint.h"
#include "reference/aten.h"

namespace layoutcheck {
namespace {

using reference::aten_type;
using reference::passes;
using reference::ref;

class PlainCalls {
 public:
  static Outcome run(const Case& test) {
    at::Tensor t;
    std::int64_t call = 0;
    const bool accepted = passes([&] {
      t = make(test);
      for (const Step& step : test.then) {
        ++call;
        t = apply(t, step);
      }
    });
    if (!accepted) return {.verdict = Verdict::Reject, .step = call};
    Outcome outcome{.verdict = Verdict::Accept,
                    .sizes = Dims(t.sizes()),
                    .strides = Dims(t.strides()),
                    .numel = t.numel(),
                    .storage_offset = t.storage_offset()};
    if (t.numel() > 0 && has_values(static_cast<ScalarType>(t.scalar_type()))) {
      const at::Tensor values = t.to(at::kDouble).contiguous();
      outcome.elements.emplace(values.const_data_ptr<double>(),
                               values.const_data_ptr<double>() + values.numel());
    }
    return outcome;
  }

 private:
  static at::Tensor permuted(c10::IntArrayRef sizes, const Dims& order,
                             c10::ScalarType type = at::kByte) {
    return at::empty_permuted(sizes, ref(order.empty() ? Dims::iota(sizes.size()) : order),
                              at::device(at::kMeta).dtype(type));
  }

  // The elements through the last of a view. Any count will do for one that PyTorch then refuses.
  static std::int64_t count_for(c10::IntArrayRef sizes, IntList strides, std::int64_t offset) {
    return std::clamp<std::int64_t>(rough_span(Dims(sizes), strides, offset), 0, kDefaultMaxBytes);
  }

  static at::Tensor by_position(std::int64_t count, ScalarType dtype) {
    if (!has_values(dtype)) return at::empty({count}, aten_type(dtype));
    at::Tensor values = at::arange(count).mul(37).add(11).remainder(251);
    if (dtype == ScalarType::Bool) return values.remainder(2).to(at::kBool);
    return (is_unsigned(dtype) ? values : values.sub(125)).to(aten_type(dtype));
  }

  static at::Tensor make(const Case& test) {
    const ScalarType dtype = test.dtype_or_default();
    const Dims strides =
        test.op == Op::View || !test.strides.empty()
            ? test.strides
            : Dims(permuted(ref(test.sizes), test.dim_order, aten_type(dtype)).strides());
    const std::int64_t count = test.buffer_bytes
                                   ? *test.buffer_bytes / item_size(dtype)
                                   : count_for(ref(test.sizes), strides, test.storage_offset);
    const auto full = [&](auto number) { return at::full({count}, number, aten_type(dtype)); };
    const at::Tensor buffer = test.op == Op::FromValues
                                  ? by_position(test.count, test.source_dtype).to(aten_type(dtype))
                              : test.op == Op::Zeros ? at::zeros({count}, aten_type(dtype))
                              : test.op == Op::Ones  ? at::ones({count}, aten_type(dtype))
                              : test.op == Op::Full  ? std::visit(full, test.value)
                                                     : by_position(count, dtype);
    return buffer.as_strided(ref(test.sizes), ref(strides), test.storage_offset);
  }

  static at::Tensor apply(const at::Tensor& t, const Step& step) {
    const c10::IntArrayRef sizes = ref(step.sizes);
    const c10::IntArrayRef alias_sizes = sizes.empty() ? t.sizes() : sizes;
    switch (step.op) {
      case StepOp::Alias:
        if (!step.strides.empty()) return t.as_strided(alias_sizes, ref(step.strides));
        if (!step.dim_order.empty()) {
          return t.as_strided(alias_sizes, permuted(alias_sizes, step.dim_order).strides());
        }
        return sizes.empty() ? t.alias() : t.view(sizes);
      case StepOp::Resize: return t.resize_(sizes);
      case StepOp::Clone: return step.dtype ? t.to(aten_type(*step.dtype), false, true) : t.clone();
      case StepOp::To: return t.to(at::kCPU, t.scalar_type(), false, step.device.index >= 0);
      case StepOp::Copy:
        return t.new_empty({count_for(t.sizes(), step.strides, 0)})
            .view(at::kByte)
            .zero_()
            .view(t.scalar_type())
            .as_strided(t.sizes(), ref(step.strides))
            .copy_(t);
      case StepOp::Permute: return t.permute(ref(step.axes));
      case StepOp::Slice: return t.slice(step.dim, step.start, step.end, step.step);
      case StepOp::Expand: return t.expand(sizes);
      case StepOp::Reshape: return step.copy ? t.reshape(sizes) : t.view(sizes);
      case StepOp::Contiguous: return t.contiguous();
      case StepOp::CloneStrided:
        return t.as_strided({count_for(t.sizes(), t.strides(), 0)}, {1})
            .clone()
            .as_strided(t.sizes(), t.strides());
      case StepOp::AsStrided:
        return t.as_strided(sizes, ref(step.strides),
                            wrapping_add(t.storage_offset(), step.offset_increment));
    }
    std::unreachable();
  }
};

// With no GPU, a transfer stands as a copy, and one to the device that the tensor is on as no call.
Case with_transfers_marked(Case test) {
  Device device;
  for (Step& step : test.then) {
    if (step.op == StepOp::Copy) device = {};
    if (step.op == StepOp::To && std::exchange(device, step.device) == step.device) {
      step.device.index = -1;
    }
  }
  return test;
}

}  // namespace

bool suits_plain_calls(Case test) {
  const auto is_quantized = [](const auto& call) {
    return call.dtype && c10::isQIntType(aten_type(*call.dtype));
  };
  test.profile = Profile::PyTorch;
  return takes_steps(test.op) && data_use_for(test, kDefaultMaxBytes) != DataUse::None &&
         !is_quantized(test) && std::ranges::none_of(test.then, is_quantized);
}

Outcome run_plain_calls(const Case& test) { return PlainCalls::run(with_transfers_marked(test)); }

}  // namespace layoutcheck
