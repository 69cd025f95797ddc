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

void draw_view(Random& random, const Shape& shape, Case& test) {
  test.sizes = shape.sizes;
  test.strides = draw_view_strides(random, shape, test.profile);
  test.dim_order.clear();
  if (random.percent(25)) {
    test.dim_order = random.percent(70) ? shape.order : draw_order(random, shape.sizes.size());
  }
  test.storage_offset = random.percent(45) ? 0 : random.one_of({1, 1, 2, 3, 5, 8, 17, 256, -1});
  if (!random.percent(10)) return;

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
  for (const Op op : vocabulary_.ops) weighted_ops_.insert(weighted_ops_.end(), weight_of(op), op);
}

void Generator::draw_steps(Random& random, const Shape& shape, Case& test) const {
  const bool may_transfer = std::ranges::count(vocabulary_.steps, StepOp::To) > 0;
  StepDrawer drawer(random, test, shape);
  for (std::int64_t left = random.between(1, kMostSteps); left > 0; --left) {
    const bool comes_back = may_transfer && drawer.is_on_device() && random.percent(45);
    test.then.push_back(drawer.draw(comes_back ? StepOp::To : random.pick(vocabulary_.steps)));
  }
}

void Generator::make(std::uint64_t index, Case& test) const {
  Random random(seed_, index);
  test.reset();
  test.profile = vocabulary_.profiles[index % vocabulary_.profiles.size()];
  test.op = random.pick(weighted_ops_);
  test.dtype = random.percent(test.op == Op::Validate ? 45 : 85) ? std::optional(draw_dtype(random))
                                                                 : std::nullopt;
  test.dynamism =
      test.op != Op::Validate && random.percent(25) ? random.pick(kAll<Dynamism>) : Dynamism::Bound;

  // A step runs only if all before it passed, so a chain starts from a safer op.
  const bool has_steps = takes_steps(test.op) && !vocabulary_.steps.empty() && random.percent(60);
  const std::size_t break_chance = has_steps ? 3 : 25;
  const std::int64_t itemsize = item_size(test.dtype_or_default());
  const Shape shape = random.percent(has_steps ? 10 : 35)
                          ? draw_boundary_shape(random, test.profile, itemsize)
                          : draw_small_shape(random);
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
    break_layout(random, shape, test.profile, itemsize, takes_dim_order(test.op), lists);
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
