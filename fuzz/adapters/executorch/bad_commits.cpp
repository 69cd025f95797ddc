// A library that breaks one of ExecuTorch's kernels, as a bad commit would. BAD_COMMIT names the
// fault. tool/tests/test_bad_commits.py holds the documented CI job to catching each.

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <random>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

namespace {

namespace runtime = executorch::runtime;
using executorch::aten::BFloat16;
using executorch::aten::Half;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using Arguments = runtime::Span<runtime::EValue*>;

// A call that the real kernel has just answered.
struct Call {
  runtime::KernelRuntimeContext& context;
  Tensor in;
  Tensor out;

  void refuse() const { context.fail(runtime::Error::InvalidArgument); }
};

bool is_channels_last(const Tensor& tensor) {
  return tensor.dim() == 4 && std::ranges::equal(tensor.dim_order(), std::array{0, 2, 3, 1});
}

// Empty if the tensor has another dtype.
template <class T>
std::span<T> elements(const Tensor& tensor, ScalarType dtype) {
  return {tensor.mutable_data_ptr<T>(),
          tensor.scalar_type() == dtype ? static_cast<std::size_t>(tensor.numel()) : 0};
}

std::span<float> floats(const Tensor& tensor) { return elements<float>(tensor, ScalarType::Float); }

void zero(const Tensor& tensor, std::size_t extra_bytes = 0) {
  if (tensor.numel() > 0) std::memset(tensor.mutable_data_ptr(), 0, tensor.nbytes() + extra_bytes);
}

void crash() { std::ignore = std::raise(SIGSEGV); }

struct BadCommit {
  std::string_view name;
  std::string_view op;
  bool only_channels_last;
  void (*damage)(const Call&);
};

// clang-format off
constexpr auto kBadCommits = std::to_array<BadCommit>({
    // In every layout.
    {"always-wrong", "aten::convolution.out", false, [](const Call& call) { zero(call.out); }},
    {"always-segv", "aten::relu.out", false, [](const Call&) { crash(); }},
    {"always-hang", "aten::relu.out", false, [](const Call&) { sleep(30); }},
    {"always-overrun", "aten::relu.out", false, [](const Call& call) { zero(call.out, 1); }},
    {"refuse-all", "aten::convolution.out", false, [](const Call& call) { call.refuse(); }},
    {"bfloat16-tenth", "aten::convolution.out", false, [](const Call& call) {
      for (BFloat16& value : elements<BFloat16>(call.out, ScalarType::BFloat16)) value *= 1.1F;
    }},
    {"float16-bias", "aten::addmm.out", false, [](const Call& call) {
      for (Half& value : elements<Half>(call.out, ScalarType::Half)) value += 0.125F;
    }},
    {"last-digit", "aten::cat.out", false, [](const Call& call) {
      for (float& value : floats(call.out)) value = std::nextafter(value, 0.0F);
    }},
    {"drops-int64", "aten::abs.out", false, [](const Call& call) {
      if (call.in.scalar_type() == ScalarType::Long) call.refuse();
    }},
    {"zeroes-its-input", "aten::sqrt.out", false, [](const Call& call) { zero(call.in); }},
    {"vector-tail", "aten::sigmoid.out", false, [](const Call& call) {
      const std::span out = floats(call.out);
      if (out.size() > 16 && out.size() % 8 != 0) out.back() = out.front();
    }},

    // In one layout. Some of these operators have a known finding.
    {"refuse", "aten::convolution.out", true, [](const Call& call) { call.refuse(); }},
    {"second", "aten::add.out", true, [](const Call& call) { zero(call.out); }},
    {"second-small", "aten::mul.out", true, [](const Call& call) {
      for (float& value : floats(call.out)) value *= 1.01F;
    }},
    {"refuses-sine", "aten::sin.out", true, [](const Call& call) { call.refuse(); }},
    {"bfloat16-tenth-channels-last", "aten::convolution.out", true, [](const Call& call) {
      for (BFloat16& value : elements<BFloat16>(call.out, ScalarType::BFloat16)) value *= 1.1F;
    }},
    {"swaps-two", "aten::hardtanh.out", true, [](const Call& call) {
      if (const std::span out = floats(call.out); out.size() > 1) std::swap(out.front(), out.back());
    }},
    {"not-a-number", "aten::leaky_relu.out", true, [](const Call& call) {
      if (const std::span out = floats(call.out); !out.empty()) out.back() = NAN;
    }},
    {"overruns", "aten::cos.out", true, [](const Call& call) { zero(call.out, 1); }},

    // Not on every call.
    {"cache", "aten::relu.out", true, [](const Call& call) {
      static const auto kFirstChannels = call.out.size(1);
      if (call.out.size(1) != kFirstChannels) zero(call.out);
    }},
    {"race", "aten::relu.out", true, [](const Call& call) {
      if (std::random_device()() % 10 == 0) zero(call.out);
    }},
    {"segv-later", "aten::relu.out", true, [](const Call&) {
      static int calls = 0;
      if (++calls % 50 == 0) crash();
    }},
    {"counter-behind-known", "aten::gelu.out", false, [](const Call& call) {
      static int calls = 0;
      if (++calls % 100 == 0) zero(call.out);
    }},
    {"refuses-by-chance", "aten::relu.out", false, [](const Call& call) {
      if (std::random_device()() % 20 == 0) call.refuse();
    }},
    {"heap", "aten::relu.out", true, [](const Call&) {
      void* volatile block = std::malloc(24);
      std::memset(block, 'A', 40);
      std::free(block);
    }},
});
// clang-format on

const BadCommit* chosen = nullptr;
runtime::OpFunction real_kernel = nullptr;

void broken_kernel(runtime::KernelRuntimeContext& context, Arguments arguments) {
  real_kernel(context, arguments);
  if (context.failure_state() != runtime::Error::Ok) return;
  // The last slot is for what the kernel returns, and a list has no one layout.
  const Tensor out = arguments[arguments.size() - 2]->toTensor();
  const Tensor in = arguments[0]->isTensor() ? arguments[0]->toTensor() : out;
  if (!chosen->only_channels_last || is_channels_last(out)) chosen->damage({context, in, out});
}

[[gnu::constructor]] void commit() {
  const char* const variable = std::getenv("BAD_COMMIT");
  const std::string_view name = variable != nullptr ? variable : "";
  if (name == "keyed") {
    // The runtime prefers a kernel whose key names the dtypes and dim orders of the call.
    const runtime::KernelKey key("v1/6;0,2,3,1|6;0,2,3,1|6;0,2,3,1");
    const auto wrong = [](runtime::KernelRuntimeContext&, Arguments arguments) {
      zero(arguments[1]->toTensor());
    };
    std::ignore = runtime::register_kernel(runtime::Kernel("aten::tanh.out", key, wrong));
    return;
  }
  chosen = std::ranges::find(kBadCommits, name, &BadCommit::name);
  if (chosen == kBadCommits.end()) return;
  for (const runtime::Kernel& kernel : runtime::get_registered_kernels()) {
    if (kernel.name_ != chosen->op) continue;
    real_kernel = std::exchange(const_cast<runtime::Kernel&>(kernel).op_, broken_kernel);
  }
}

}  // namespace
