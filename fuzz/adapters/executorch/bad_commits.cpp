// A library that breaks ExecuTorch's kernels, as a bad commit would. BAD_COMMIT names the fault, or
// several with commas between them. tool/tests/test_bad_commits.py holds the fuzzer to catching
// them.
#include <executorch/runtime/kernel/operator_registry.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <random>
#include <ranges>
#include <utility>

#include "fuzz/adapters/executorch/bad_commit.h"

namespace layoutcheck::planted {
namespace {

using executorch::aten::BFloat16;
using executorch::aten::Half;

bool is_channels_last(const Tensor& tensor) {
  return tensor.dim() == 4 && std::ranges::equal(tensor.dim_order(), std::array{0, 2, 3, 1});
}

void crash() { std::ignore = std::raise(SIGSEGV); }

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

struct Wrapper {
  const BadCommit* commit = nullptr;
  runtime::OpFunction real_kernel = nullptr;
};

std::array<Wrapper, 32> wrappers;

// A kernel is a plain function, so each wrapper needs one of its own.
template <std::size_t kIndex>
void broken_kernel(runtime::KernelRuntimeContext& context, Arguments arguments) {
  const auto [commit, real_kernel] = wrappers[kIndex];
  real_kernel(context, arguments);
  if (context.failure_state() != runtime::Error::Ok) return;
  // The last slot is for what the kernel returns, and a list has no one layout.
  const Tensor out = arguments[arguments.size() - 1 - commit->outputs]->toTensor();
  const Tensor in = arguments[0]->isTensor() ? arguments[0]->toTensor() : out;
  if (!commit->only_channels_last || is_channels_last(out)) {
    commit->damage({context, arguments, in, out});
  }
}

void wrap(const BadCommit& commit) {
  static constexpr auto kKernels = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{broken_kernel<kIndex>...};
  }(std::make_index_sequence<wrappers.size()>());
  static std::size_t used = 0;
  for (const runtime::Kernel& kernel : runtime::get_registered_kernels()) {
    if (kernel.name_ != commit.op) continue;
    wrappers.at(used) = {
        &commit, std::exchange(const_cast<runtime::Kernel&>(kernel).op_, kKernels.at(used))};
    ++used;
  }
}

[[gnu::constructor]] void commit() {
  const char* const variable = std::getenv("BAD_COMMIT");
  const std::string_view names = variable != nullptr ? variable : "";
  if (names == "keyed") {
    // The runtime prefers a kernel whose key names the dtypes and dim orders of the call.
    const runtime::KernelKey key("v1/6;0,2,3,1|6;0,2,3,1|6;0,2,3,1");
    const auto wrong = [](runtime::KernelRuntimeContext&, Arguments arguments) {
      zero(arguments[1]->toTensor());
    };
    std::ignore = runtime::register_kernel(runtime::Kernel("aten::tanh.out", key, wrong));
  }
  for (const auto name : names | std::views::split(',')) {
    for (const auto commits : {std::span<const BadCommit>(kBadCommits), model_bugs()}) {
      const auto chosen = std::ranges::find(commits, std::string_view(name), &BadCommit::name);
      if (chosen != commits.end()) wrap(*chosen);
    }
  }
}

}  // namespace
}  // namespace layoutcheck::planted
