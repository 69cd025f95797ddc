// LibTorch as anyone would call it: the peers of our fuzz loop and of our copy_.

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_permuted.h>
#include <ATen/ops/ones.h>
#include <benchmark/benchmark.h>

#include <vector>

#include "fuzz/generate/generator.h"
#include "layoutcheck/tensor.h"
#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

// On the layouts of whole_loop/layouts, made ahead of time. It generates and compares nothing.
void plain_loop(benchmark::State& state) {
  const Generator generator(1, {.ops = {Op::Validate, Op::FromBlob}, .steps = {}});
  std::vector<std::pair<Dims, Dims>> layouts;
  for (std::uint64_t index = 0; index < 20'000; ++index) {
    const Case test = generator.make(index);
    const Dims inferred = test.strides.size() == test.sizes.size() ? order_by_strides(test.strides)
                                                                   : Dims::iota(test.sizes.size());
    layouts.emplace_back(test.sizes, test.dim_order.empty() ? inferred : test.dim_order);
  }
  const auto options = at::device(at::kMeta).dtype(at::kByte);
  for ([[maybe_unused]] auto iteration : state) {
    for (const auto& layout : layouts) {
      bool passed =
          passes([&] { at::empty_permuted(ref(layout.first), ref(layout.second), options); });
      benchmark::DoNotOptimize(passed);
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(layouts));
}
BENCHMARK(plain_loop);

// 16 MiB of float32, from these strides to row-major.
struct Source {
  Dims sizes;
  Dims strides;
};

constexpr std::int64_t kElements = std::int64_t{4} << 20U;

void copy(benchmark::State& state, const Source& source, bool ours) {
  at::set_num_threads(1);
  const at::Tensor from =
      at::ones({2 * kElements}).as_strided(ref(source.sizes), ref(source.strides));
  const at::Tensor to = at::ones(ref(source.sizes));
  const auto our_from =
      for_blob(from.data_ptr(), source.sizes).strides(source.strides).make_view().value();
  const auto our_to = from_blob(to.data_ptr(), source.sizes).value();
  for ([[maybe_unused]] auto iteration : state) {
    if (ours) {
      our_to->copy_(*our_from).value();
    } else {
      to.copy_(from);
    }
  }
  state.SetItemsProcessed(state.iterations());
}

bool register_copies() noexcept {
  const std::vector<std::pair<std::string, Source>> sources{
      {"contiguous", {{2048, 2048}, {2048, 1}}},
      {"transposed", {{2048, 2048}, {1, 2048}}},
      {"channels-last", {{4, 64, 128, 128}, {1048576, 1, 8192, 64}}},
      {"gapped", {{2048, 2048}, {4096, 2}}}};
  for (const auto& [name, source] : sources) {
    benchmark::RegisterBenchmark("our_copy/" + name, copy, source, true);
    benchmark::RegisterBenchmark("libtorch_copy/" + name, copy, source, false);
  }
  return true;
}

[[maybe_unused]] const bool kCopiesAreRegistered = register_copies();

}  // namespace
}  // namespace layoutcheck::reference
