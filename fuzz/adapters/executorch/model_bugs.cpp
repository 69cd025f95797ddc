// Faults that small tensors with random arguments do not show. Most are of float32 alone, and
// spoil few elements, as the fault of a fast path does.
#include <executorch/extension/threadpool/threadpool_guard.h>

#include <cmath>
#include <ranges>
#include <tuple>

#include "fuzz/adapters/executorch/bad_commit.h"

namespace layoutcheck::planted {
namespace {

// Adds 1 to the last few elements.
void spoil_if(bool holds, const Call& call, std::size_t count = 1) {
  if (!holds) return;
  for (float& value : floats(call.out) | std::views::reverse | std::views::take(count)) ++value;
}

// For an operator whose output is laid out as its input is.
void replace_where(const Call& call, bool (*is_met)(float), float wrong) {
  for (auto [in, out] : std::views::zip(floats(call.in), floats(call.out))) {
    if (is_met(in)) out = wrong;
  }
}

void read_past(const Tensor& tensor, std::size_t bytes) {
  const volatile char* const end = tensor.const_data_ptr<char>() + tensor.nbytes();
  for (std::size_t i = 0; i < bytes && tensor.numel() > 0; ++i) {
    [[maybe_unused]] const char byte = end[i];
  }
}

bool is_minus_infinity(float value) { return std::isinf(value) && value < 0; }
bool is_nan(float value) { return std::isnan(value); }

// The arguments of a convolution of images.
struct Convolution {
  const Call& call;

  bool has(std::int64_t window, std::int64_t stride, std::int64_t dilation = 1) const {
    const Tensor weight = call.tensor(1);
    return weight.dim() == 4 && weight.size(2) == window && weight.size(3) == window &&
           call.has_only(3, stride) && call.has_only(5, dilation);
  }
  std::int64_t channels() const { return call.in.size(1); }
  bool is_transposed() const { return call.arguments[6]->toBool(); }
  bool is_depthwise() const { return channels() >= 8 && call.arguments[8]->toInt() == channels(); }
};

constexpr std::string_view kConvolution = "aten::convolution.out";

// clang-format off
constexpr auto kModelBugs = std::to_array<BadCommit>({
    // Past a threshold of size.
    {"tile-of-1024", "aten::sin.out", true, [](const Call& call) {
      spoil_if(call.out.numel() > 1024 && call.out.numel() % 1024 != 0, call);
    }},
    {"index-in-16-bits", "aten::cos.out", true, [](const Call& call) {
      const std::span out = floats(call.out);
      for (std::size_t i = 1U << 16U; i < out.size(); ++i) out[i] = out[i & 0xFFFFU];
    }},
    {"last-threads-chunk", "aten::tanh.out", false, [](const Call& call) {
      const bool has_threads = !executorch::extension::threadpool::NoThreadPoolGuard::is_enabled();
      spoil_if(has_threads && call.out.numel() > 32768, call, 16);
    }},
    {"channels-in-8-bits", "aten::_native_batch_norm_legit_no_training.out", false, [](const Call& call) {
      spoil_if(call.in.size(1) > 255, call);
    }, 3},
    {"row-buffer-of-200", "aten::avg_pool2d.out", false, [](const Call& call) {
      spoil_if(call.in.size(call.in.dim() - 1) > 200, call);
    }},
    {"channel-blocks", "aten::hardtanh.out", true, [](const Call& call) {
      spoil_if(call.in.size(1) > 128 && call.in.size(1) % 16 != 0, call);
    }},
    {"inner-block-of-256", "aten::mm.out", false, [](const Call& call) { spoil_if(call.in.size(1) > 256, call); }},
    {"edge-tile", "aten::bmm.out", false, [](const Call& call) {
      spoil_if(call.out.size(1) > 64 && call.out.size(2) > 64 && call.out.size(1) % 8 != 0, call);
    }},
    {"wide-bias", "aten::addmm.out", false, [](const Call& call) { spoil_if(call.out.size(1) >= 512, call); }},
    {"hidden-size-768", "aten::native_layer_norm.out", false, [](const Call& call) {
      spoil_if(call.in.size(call.in.dim() - 1) >= 768, call);
    }, 3},
    {"mean-of-many", "aten::mean.out", false, [](const Call& call) {
      spoil_if(call.in.numel() > 4096 * call.out.numel(), call);
    }},
    {"row-in-8-bits", "aten::embedding.out", false, [](const Call& call) {
      const std::span rows = elements<std::int64_t>(call.tensor(1), ScalarType::Long);
      spoil_if(!rows.empty() && std::ranges::max(rows) > 255, call);
    }},
    {"copy-of-64-kib", "aten::cat.out", false, [](const Call& call) { spoil_if(call.out.nbytes() > 65536, call); }},
    {"second-image", "aten::erf.out", true, [](const Call& call) {
      spoil_if(call.in.size(0) > 1 && call.in.size(2) >= 56 && call.in.size(3) >= 56, call);
    }},
    {"long-sort", "aten::topk.values", false, [](const Call& call) {
      const std::int64_t dim = call.arguments[2]->toInt();
      spoil_if(call.in.dim() > 0 && call.in.size(dim < 0 ? dim + call.in.dim() : dim) > 1000, call);
    }, 2},

    // In the fast path for one layer of a real model.
    {"pointwise-convolution", kConvolution, true, [](const Call& call) {
      spoil_if(Convolution{call}.has(1, 1) && Convolution{call}.channels() >= 16, call);
    }},
    {"stem", kConvolution, true, [](const Call& call) {
      spoil_if(Convolution{call}.has(7, 2) && call.has_only(4, 3), call);
    }},
    {"dilated", kConvolution, true, [](const Call& call) {
      spoil_if(Convolution{call}.has(3, 1, 2) && call.has_only(4, 2), call);
    }},
    {"depthwise-5x5", kConvolution, true, [](const Call& call) {
      spoil_if(Convolution{call}.has(5, 2) && Convolution{call}.is_depthwise(), call);
    }},
    {"upsampling-convolution", kConvolution, true, [](const Call& call) {
      const Convolution layer{call};
      spoil_if(layer.has(2, 2) && layer.is_transposed() && layer.channels() >= 8, call);
    }},
    {"pool-after-the-stem", "aten::max_pool2d_with_indices.out", false, [](const Call& call) {
      spoil_if(call.has_only(1, 3) && call.has_only(2, 2) && call.has_only(3, 1), call);
    }, 2},
    {"attention-heads", "aten::bmm.out", false, [](const Call& call) {
      spoil_if(call.in.size(0) >= 8 && call.in.size(2) == 64, call);
    }},

    // For a value that is not an ordinary number.
    {"sigmoid-of-minus-infinity", "aten::sigmoid.out", true, [](const Call& call) {
      replace_where(call, is_minus_infinity, NAN);
    }},
    {"masked-softmax", "aten::_softmax.out", false, [](const Call& call) {
      replace_where(call, is_minus_infinity, NAN);
    }},
    {"maximum-drops-nan", "aten::amax.out", false, [](const Call& call) {
      std::ranges::replace_if(floats(call.out), is_nan, 1.0F);
    }},
    {"minus-zero-is-zero", "aten::reciprocal.out", false, [](const Call& call) {
      replace_where(call, [](float value) { return value == 0; }, INFINITY);
    }},
    {"select-drops-nan", "aten::leaky_relu.out", true, [](const Call& call) { replace_where(call, is_nan, 0); }},

    // It reads past an input, and does not use what it has read.
    {"whole-last-vector", "aten::floor.out", false, [](const Call& call) {
      read_past(call.in, (32 - (call.in.nbytes() % 32)) % 32);
    }},
    {"loads-the-next-row", "aten::mm.out", false, [](const Call& call) {
      if (call.tensor(1).size(1) >= 8) read_past(call.tensor(1), 4);
    }},
    {"weights-in-fours", "aten::native_group_norm.out", false, [](const Call& call) {
      if (call.arguments[1]->isTensor() && call.tensor(1).numel() % 4 != 0) read_past(call.tensor(1), 1);
    }, 3},
});
// clang-format on

}  // namespace

std::span<const BadCommit> model_bugs() { return kModelBugs; }

}  // namespace layoutcheck::planted
