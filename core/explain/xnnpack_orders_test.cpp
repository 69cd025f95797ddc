#include "layoutcheck/explain/xnnpack_orders.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "fuzz/generate/random.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {
namespace {

// A row-major tensor of rank 3. Each element is a hash of all that it was computed from.
struct Hashes {
  Dims sizes;
  std::vector<std::uint64_t> elements{};

  // It broadcasts.
  std::uint64_t at(const Dims& index) const {
    std::int64_t position = 0;
    for (int dim = 0; dim < 3; ++dim) {
      position = (position * sizes[dim]) + (index[dim] % sizes[dim]);
    }
    return elements[position];
  }
  friend bool operator==(const Hashes&, const Hashes&) = default;
};

Hashes tabulate(const Dims& sizes, const std::function<void(const Dims&, Digester&)>& hash) {
  Hashes result{sizes};
  for (std::int64_t i = 0; i < sizes[0] * sizes[1] * sizes[2]; ++i) {
    Digester digester;
    hash({i / sizes[2] / sizes[1], i / sizes[2] % sizes[1], i % sizes[2]}, digester);
    result.elements.push_back(std::to_underlying(digester.digest()));
  }
  return result;
}

Hashes permuted(const Hashes& from, const Dims& order) {
  Hashes result{{from.sizes[order[0]], from.sizes[order[1]], from.sizes[order[2]]}};
  tabulate(result.sizes, [&](const Dims& index, Digester&) {
    Dims source = index;
    for (int dim = 0; dim < 3; ++dim) source[order[dim]] = index[dim];
    result.elements.push_back(from.at(source));
  });
  return result;
}

// Runs the graph as XNNPACK would, on whatever sizes it is given. Unset for an error.
std::optional<Hashes> run(const XnnpackGraph& graph, std::vector<Hashes> values) {
  for (const XnnpackNode& node : graph.nodes) {
    const Hashes& x = values[node.inputs.front()];
    const Hashes& y = values[node.inputs.back()];
    Dims sizes = x.sizes;
    for (int dim = 0; dim < 3; ++dim) {
      if (sizes[dim] == 1) sizes[dim] = y.sizes[dim];
      if (y.sizes[dim] != 1 && y.sizes[dim] != sizes[dim]) return std::nullopt;
    }
    const auto hash = [&](const Dims& index, Digester& digester) {
      digester.add(x.at(index));
      digester.add(y.at(index));
      for (std::int64_t k = 0; node.op == XnnpackOp::Softmax && k < sizes[2]; ++k) {
        digester.add(x.at({index[0], index[1], k}));
      }
    };
    values.push_back(node.order.empty() ? tabulate(sizes, hash) : permuted(x, node.order));
  }
  return values.back();
}

Dims draw_order(Random& random) {
  Dims order = Dims::iota(3);
  if (random.percent(50)) random.shuffle(order);
  return order;
}

// A chain that starts from the first input, and meets the second at one place.
XnnpackGraph draw_graph(Random& random, std::array<ModelTensor, 2>& inputs) {
  XnnpackGraph graph;
  for (ModelTensor& input : inputs) {
    input.dim_order = draw_order(random);
    graph.values.push_back({.input = &input});
  }
  Dims sizes{random.between(1, 3), random.between(2, 3), random.between(1, 3)};
  graph.values[0].sizes = inputs[0].sizes = sizes;
  for (std::size_t step = 0, meeting = random.below(3); step < 3; ++step) {
    XnnpackNode node{.inputs = {step == 0 ? 0 : step + 1}, .output = step + 2};
    if (step == meeting) {
      inputs[1].sizes = sizes;
      if (random.percent(50)) random.entry(inputs[1].sizes) = 1;
      graph.values[1].sizes = inputs[1].sizes;
      node.inputs.push_back(1);
    } else if (random.percent(30)) {
      node.op = XnnpackOp::Softmax;
    } else {
      node.op = XnnpackOp::Transpose;
      node.order = draw_order(random);
      sizes = {sizes[node.order[0]], sizes[node.order[1]], sizes[node.order[2]]};
    }
    graph.nodes.push_back(node);
    graph.values.push_back({sizes});
  }
  return graph;
}

TEST(XnnpackOrders, AFaultIsCertainOnlyIfTheRunIsWrongAndEveryWrongRunHasAFault) {
  int right_in_other_orders = 0;
  int certain = 0;
  for (std::uint64_t seed = 0; seed < 20'000; ++seed) {
    Random random(seed, 0);
    std::array<ModelTensor, 2> inputs;
    XnnpackGraph graph = draw_graph(random, inputs);
    const ModelTensor output{.sizes = graph.values.back().sizes, .dim_order = draw_order(random)};
    graph.values.back().output = &output;
    std::vector<Hashes> logical;
    std::vector<Hashes> in_memory;
    for (const ModelTensor& input : inputs) {
      logical.push_back(
          tabulate(input.sizes, [&](const Dims&, Digester& d) { d.add(random.bits()); }));
      in_memory.push_back(permuted(logical.back(), input.dim_order));
    }
    const bool is_right =
        run(graph, in_memory) == permuted(run(graph, logical).value(), output.dim_order);
    const auto faults = find_order_faults(graph);
    const bool is_certain = std::ranges::any_of(faults, &DelegateFault::is_certain);
    ASSERT_FALSE(is_right ? is_certain : faults.empty()) << "seed " << seed;
    right_in_other_orders += is_right && !faults.empty() ? 1 : 0;
    certain += is_certain ? 1 : 0;
  }
  EXPECT_GT(right_in_other_orders, 50);
  EXPECT_GT(certain, 5000);
}

// The same transpose is either `.to(torch.contiguous_format)` or a `permute`.
TEST(XnnpackOrders, ATransposeOfTheModelsTakesItsFormatFromWhatFollows) {
  const ModelTensor input{.sizes = {2, 3, 4, 5}, .dim_order = {0, 2, 3, 1}};
  for (const bool is_permute : {false, true}) {
    const ModelTensor output{.sizes = is_permute ? Dims{2, 5, 3, 4} : input.sizes,
                             .dim_order = is_permute ? input.dim_order : Dims::iota(4)};
    const XnnpackGraph graph{
        {{{2, 4, 5, 3}, &input}, {input.sizes}, {input.sizes, nullptr, &output}},
        {{.op = XnnpackOp::Transpose, .inputs = {0}, .output = 1, .order = {0, 3, 1, 2}},
         {.op = XnnpackOp::Softmax, .inputs = {1}, .output = 2}}};
    EXPECT_EQ(find_order_faults(graph).size(), is_permute ? 1U : 0U);
  }
}

TEST(XnnpackOrders, AConstantThatMayBeUniformProvesNothing) {
  const ModelTensor transposed{.sizes = {4, 4}, .dim_order = {1, 0}};
  for (const bool is_uniform : {false, true}) {
    const XnnpackGraph graph{{{{4, 4}, &transposed},
                              {.sizes = {4}, .is_constant = true, .may_be_uniform = is_uniform},
                              {{4, 4}, nullptr, &transposed}},
                             {{.inputs = {0, 1}, .output = 2}}};
    EXPECT_EQ(find_order_faults(graph).at(0).is_certain, !is_uniform);
  }
}

}  // namespace
}  // namespace layoutcheck
