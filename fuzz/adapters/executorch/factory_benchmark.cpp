// Our from_blob and validator beside ExecuTorch's from_blob, on the same layouts.

#include <benchmark/benchmark.h>
#include <executorch/extension/tensor/tensor.h>

#include <array>
#include <vector>

#include "layoutcheck/tensor.h"

namespace {

struct Shape {
  std::vector<std::int32_t> sizes;
  std::vector<std::int32_t> strides;
};

const std::array<Shape, 4>& shapes() {
  static const std::array<Shape, 4> kShapes{{{{1, 3, 224, 224}, {}},
                                             {{1, 3, 224, 224}, {150528, 1, 672, 3}},
                                             {{1, 128}, {}},
                                             {{8, 128, 768}, {98304, 768, 1}}}};
  return kShapes;
}

// Each library gets the lists in its own type, made ahead of time.
template <class List, class Call>
void time_calls(benchmark::State& state, const Call& call) {
  std::vector<std::pair<List, List>> lists;
  for (const Shape& shape : shapes()) lists.emplace_back(shape.sizes, shape.strides);
  for ([[maybe_unused]] auto iteration : state) {
    for (const auto& [sizes, strides] : lists) {
      auto result = call(sizes, strides);
      benchmark::DoNotOptimize(result);
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(lists));
}

float element = 0;

void executorch_from_blob(benchmark::State& state) {
  time_calls<std::vector<std::int32_t>>(state, [](const auto& sizes, const auto& strides) {
    return executorch::extension::from_blob(&element, sizes, strides);
  });
}

void our_from_blob(benchmark::State& state) {
  time_calls<layoutcheck::Dims>(state, [](const auto& sizes, const auto& strides) {
    return layoutcheck::from_blob(&element, sizes, strides);
  });
}

void our_validate(benchmark::State& state) {
  time_calls<layoutcheck::Dims>(state, [](const auto& sizes, const auto& strides) {
    return layoutcheck::validate_tensor_layout(sizes, {}, strides);
  });
}

BENCHMARK(executorch_from_blob);
BENCHMARK(our_from_blob);
BENCHMARK(our_validate);

}  // namespace
