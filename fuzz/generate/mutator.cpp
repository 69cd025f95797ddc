#include "fuzz/generate/mutator.h"

#include <vector>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/steps.h"
#include "fuzz/generate/values.h"

namespace layoutcheck {
namespace {

// One of the fields of this type that the case takes, or null if it takes none.
template <class Wanted>
Wanted* draw_field(Random& random, Case& test) {
  std::vector<Wanted*> fields;
  for_each_field_and_step(test, [&]<class Value>(CallField, Value& value, const Value&) {
    if constexpr (std::same_as<Value, Wanted>) {
      fields.push_back(&value);
    } else if constexpr (std::same_as<Value, std::optional<Wanted>>) {
      if (value) fields.push_back(&*value);
    } else if constexpr (std::same_as<Value, Scalar> && std::same_as<Wanted, std::int64_t>) {
      if (auto* const integer = std::get_if<Wanted>(&value)) fields.push_back(integer);
    }
  });
  return fields.empty() ? nullptr : random.pick(fields);
}

// Every op takes sizes, so there is always a list.
Dims& draw_list(Random& random, Case& test) { return *draw_field<Dims>(random, test); }

std::int64_t& draw_integer(Random& random, Case& test) {
  Dims& list = draw_list(random, test);
  auto* const single = draw_field<std::int64_t>(random, test);
  if (single != nullptr && (list.empty() || random.percent(20))) return *single;
  if (list.empty()) list.push_back(1);
  return random.entry(list);
}

void change_steps(Random& random, const Shape& shape, Case& test) {
  const std::size_t position = random.below(test.then.size() + 1);
  const auto place = test.then.begin() + static_cast<std::ptrdiff_t>(position);
  if (position < test.then.size() && random.percent(40)) {
    test.then.erase(place);
  } else if (test.then.size() < Generator::kMostSteps) {
    test.then.insert(place, StepDrawer(random, test, shape).draw(random.pick(kAll<StepOp>)));
  }
}

void change(Random& random, Case& test, IntegerMutator mutate_integer) {
  Shape shape{test.sizes, draw_order(random, test.sizes.size())};
  for (std::int64_t& size : shape.sizes) size = magnitude(size);
  const std::int64_t itemsize = item_size(test.dtype_or_default());
  const LayoutLists lists{test.sizes, test.dim_order, test.strides};
  switch (random.below(16)) {
    case 0: test = Generator(random.bits()).make(0); [[fallthrough]];
    case 1: test.profile = random.pick(kAll<Profile>); return;
    case 2: test.dtype = draw_dtype(random, test.profile); return;
    case 3: test.dynamism = random.pick(kAll<Dynamism>); return;
    case 4:
      test = {.profile = test.profile,
              .op = random.pick(kAll<Op>),
              .sizes = test.sizes,
              .strides = test.strides,
              .dtype = test.dtype,
              .then = test.then};
      draw_value_arguments(random, test);
      [[fallthrough]];
    case 5:
      if (takes_buffer(test.op)) test.buffer_bytes = rough_bytes(test);
      return;
    case 6: shape = draw_boundary_shape(random, test.profile, itemsize); [[fallthrough]];
    case 7: describe_dense(random, shape, test.profile, takes_dim_order(test.op), lists); return;
    case 8: test.strides = draw_view_strides(random, shape, test.profile); return;
    case 9: {
      Dims& list = draw_list(random, test);
      if (!list.empty() && random.percent(60)) {
        list.erase(random.below(list.size()));
      } else if (list.size() <= kMaxRank) {
        list.push_back(random.between(0, 3));
      }
      return;
    }
    case 10:
    case 11: change_steps(random, shape, test); return;
    case 12:
    case 13: {
      std::int64_t& value = draw_integer(random, test);
      value = wrapping_add(value, draw_error(random));
      return;
    }
    default: mutate_integer(draw_integer(random, test));
  }
}

}  // namespace

void mutate(Random& random, Case& test, IntegerMutator mutate_integer) {
  for (;;) {
    Case changed = test;
    change(random, changed, mutate_integer);
    if (!find_flaw(changed) && changed != test) {
      test = changed;
      return;
    }
  }
}

}  // namespace layoutcheck
