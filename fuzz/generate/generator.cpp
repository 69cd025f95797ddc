#include "fuzz/generate/generator.h"

#include <algorithm>
#include <utility>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/steps.h"
#include "fuzz/generate/values.h"

namespace layoutcheck {
namespace {

std::size_t weight_of(Op op) {
  switch (op) {
    case Op::Validate:
    case Op::FromBlob: return 22;
    case Op::View: return 20;
    case Op::Empty:
    case Op::FromBytes: return 9;
    case Op::FromValues:
    case Op::Full: return 5;
    case Op::Randint: return 3;
    case Op::Rand: return 2;
    case Op::Zeros:
    case Op::Ones:
    case Op::Randn: return 1;
  }
  return 1;
}

// Profile pytorch leaves out what only ExecuTorch has. There, any other op with strides lays out a
// view too, so the view itself stands for most.
std::size_t pytorch_weight_of(Op op) {
  if (op == Op::Validate || op == Op::FromBytes) return 0;
  return op == Op::View ? 200 : op == Op::FromBlob || op == Op::Empty ? 3 : 1;
}

std::size_t pytorch_weight_of(StepOp op) {
  if (op == StepOp::Alias) return 0;
  if (op == StepOp::Copy || op == StepOp::CloneStrided) return 4;
  return follows_pytorch(op) ? 24 : op == StepOp::Clone ? 16 : 1;
}

// Repeats each call by its weight. If all the weights are 0, the calls were named, and are kept.
template <class Call>
std::vector<Call> weighted(const std::vector<Call>& calls, const auto& weight) {
  std::vector<Call> repeated;
  for (const Call call : calls) repeated.insert(repeated.end(), weight(call), call);
  return repeated.empty() ? calls : repeated;
}

Shape draw_shape(Random& random, bool has_steps, Case& test) {
  // PyTorch has one integer width, so it has a third as many limits to aim at.
  if (random.percent((has_steps ? 10 : 35) / (test.profile == Profile::PyTorch ? 3 : 1))) {
    return draw_boundary_shape(random, test.profile, item_size(test.dtype_or_default()));
  }
  // Only a step copies elements from one layout to another.
  if (!has_steps || random.percent(75)) return draw_small_shape(random);
  // Single bytes leave the most kinds of tail after the last whole word.
  if (random.percent(35)) test.dtype = ScalarType::Byte;
  return draw_tile_edge_shape(random);
}

void draw_view(Random& random, const Shape& shape, Case& test) {
  test.sizes = shape.sizes;
  test.strides = draw_view_strides(random, shape, test.profile);
  test.dim_order.clear();
  if (test.profile != Profile::PyTorch && random.percent(25)) {
    test.dim_order = random.percent(70) ? shape.order : draw_order(random, shape.sizes.size());
  }
  test.storage_offset = random.percent(45) ? 0 : random.one_of({1, 1, 2, 3, 5, 8, 17, 256, -1});
  if (!random.percent(test.profile == Profile::PyTorch ? 3 : 10)) return;

  // Moves the last element to the end of what some type can count, by a stride or the offset.
  const std::int64_t bytes =
      random.one_of({0x7FFFFFFF, 0xFFFFFFFF, limits_of(test.profile).nbytes, kLargestInteger});
  const std::int64_t elements =
      random.percent(80) ? bytes / item_size(test.dtype_or_default()) : bytes;
  const std::int64_t room = elements - std::min(elements, rough_span(test.sizes, test.strides, 0));
  const std::int64_t beyond = random.one_of({0, 0, 1, 1, 2});
  if (!test.sizes.empty() && random.percent(50)) {
    const std::size_t dim = random.below(test.sizes.size());
    const std::int64_t extra =
        saturating_add(room / std::max<std::int64_t>(test.sizes[dim] - 1, 1), beyond);
    test.strides[dim] =
        std::min(saturating_add(test.strides[dim], extra), limits_of(test.profile).size);
    test.storage_offset = 0;
  } else {
    test.storage_offset = saturating_add(room, beyond);
  }
}

void draw_buffer(Random& random, std::size_t break_chance, Case& test) {
  const bool is_exact = test.op == Op::Validate || test.op == Op::FromBytes;
  if (test.op != Op::FromBytes && random.percent(test.op == Op::View ? 20 : 60)) return;
  const std::int64_t itemsize = item_size(test.dtype_or_default());
  std::int64_t bytes = rough_bytes(test);
  if (random.percent(break_chance)) {
    const std::int64_t error = draw_error(random);
    // Off by a little, cut to 32 bits, counted in elements, or without the offset.
    bytes = random.one_of({wrapping_add(bytes, error), wrapping_add(bytes, error * itemsize),
                           bytes - 1, bytes & 0xFFFFFFFF, bytes / itemsize,
                           wrapping_add(bytes, wrapping_multiply(test.storage_offset, -itemsize))});
  } else if (!is_exact && random.percent(30)) {
    bytes = saturating_add(bytes, random.one_of({1, itemsize, 64}));
  }
  test.buffer_bytes = std::max<std::int64_t>(bytes, 0);
}

}  // namespace

Generator::Generator(std::uint64_t seed, Vocabulary vocabulary)
    : seed_(seed), vocabulary_(std::move(vocabulary)) {
  const auto in_pytorch = [](auto call) { return pytorch_weight_of(call); };
  executorch_ops_ = weighted(vocabulary_.ops, weight_of);
  pytorch_ops_ = weighted(vocabulary_.ops, in_pytorch);
  pytorch_steps_ = weighted(vocabulary_.steps, in_pytorch);
  const auto executorchs =
      weighted(vocabulary_.steps, [](StepOp op) { return follows_pytorch(op) ? 0 : 1; });
  step_families_ = {executorchs, executorchs, executorchs, pytorch_steps_, vocabulary_.steps};
}

void Generator::draw_steps(Random& random, const Shape& shape, Case& test) const {
  const std::vector<StepOp>& steps = test.profile == Profile::PyTorch
                                         ? pytorch_steps_
                                         : step_families_[random.below(step_families_.size())];
  const auto has_step = [&](StepOp op) { return std::ranges::find(steps, op) != steps.end(); };
  const bool may_transfer = has_step(StepOp::To);
  StepDrawer drawer(random, test, shape);
  for (std::int64_t left = random.between(1, kMostSteps); left > 0; --left) {
    const bool comes_back = may_transfer && drawer.is_on_device() && random.percent(45);
    test.then.push_back(drawer.draw(comes_back ? StepOp::To : random.pick(steps)));
    if (!vocabulary_.casts) test.then.back().dtype.reset();
  }
  // Only a resize shows the capacity and the dynamism that the steps have left.
  if (test.profile != Profile::PyTorch && test.then.size() < kMostSteps &&
      has_step(StepOp::Resize) && random.percent(35)) {
    test.then.push_back(drawer.draw(StepOp::Resize));
  }
}

void Generator::make(std::uint64_t index, Case& test) const {
  Random random(seed_, index);
  test.reset();
  test.profile = vocabulary_.profiles[index % vocabulary_.profiles.size()];
  const bool is_pytorch = test.profile == Profile::PyTorch;
  test.op = random.pick(is_pytorch ? pytorch_ops_ : executorch_ops_);
  test.dtype = random.percent(test.op == Op::Validate ? 45 : 85)
                   ? std::optional(draw_dtype(random, test.profile))
                   : std::nullopt;
  test.dynamism = test.op != Op::Validate && !is_pytorch && random.percent(35)
                      ? random.pick(kAll<Dynamism>)
                      : Dynamism::Bound;

  // A step runs only if all before it passed, so a chain starts from a safer op.
  const bool has_steps = takes_steps(test.op) && !vocabulary_.steps.empty() && random.percent(60);
  const std::size_t break_chance = has_steps ? 3 : 25;
  const Shape shape = draw_shape(random, has_steps, test);
  const std::int64_t itemsize = item_size(test.dtype_or_default());
  const LayoutLists lists{test.sizes, test.dim_order, test.strides};
  if (test.op == Op::View) {
    draw_view(random, shape, test);
  } else {
    describe_dense(random, shape, test.profile, takes_dim_order(test.op), lists);
  }
  draw_value_arguments(random, test);

  const bool is_broken = random.percent(break_chance);
  if (takes_buffer(test.op)) draw_buffer(random, is_broken ? 0 : break_chance, test);
  if (is_broken) {
    const bool may_give_order = takes_dim_order(test.op) && !(is_pytorch && test.keeps_strides());
    break_layout(random, shape, test.profile, itemsize, may_give_order, lists);
    if (is_pytorch && test.keeps_strides()) test.dim_order.clear();
  } else if (is_pytorch && test.op == Op::View && random.percent(6)) {
    test.storage_offset =
        wrapping_add(test.storage_offset, reverse_some_dims(random, test.sizes, test.strides));
  }
  if (!takes_strides(test.op)) test.strides.clear();
  if (has_steps) draw_steps(random, shape, test);
}

Case Generator::make(std::uint64_t index) const {
  Case test;
  make(index, test);
  return test;
}

}  // namespace layoutcheck
