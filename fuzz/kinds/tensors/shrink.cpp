#include "fuzz/kinds/tensors/shrink.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// Whether a list names dims, where the others hold amounts.
constexpr bool names_dims(CallField field) {
  return field == CallField::DimOrder || field == CallField::Axes;
}

// Every integer in a case but those that name dims. The op's sizes come first.
std::vector<std::int64_t*> numbers_in(Case& test) {
  std::vector<std::int64_t*> numbers;
  for_each_field_and_step(test, [&]<class Value>(CallField field, Value& value, const Value&) {
    if constexpr (std::same_as<Value, Dims>) {
      if (names_dims(field)) return;
      for (std::int64_t& number : value) numbers.push_back(&number);
    } else if constexpr (std::same_as<Value, std::int64_t>) {
      numbers.push_back(&value);
    } else if constexpr (std::same_as<Value, std::optional<std::int64_t>>) {
      if (value) numbers.push_back(&*value);
    } else if constexpr (std::same_as<Value, Scalar>) {
      if (auto* const integer = std::get_if<std::int64_t>(&value)) numbers.push_back(integer);
    }
  });
  return numbers;
}

// The total order: less is simpler.
auto complexity(Case test) {
  std::size_t dims = 0;
  std::size_t entries = 0;
  std::vector<std::size_t> details{test.dtype ? 1 + index_of(*test.dtype) : 0,
                                   index_of(test.profile)};
  std::vector<std::int64_t> orders;
  for_each_field_and_step(
      test, [&]<class Value>(CallField field, Value& value, const Value& absent) {
        if constexpr (std::same_as<Value, Dims>) {
          (field == CallField::Sizes ? dims : entries) += value.size();
          if (names_dims(field)) {
            std::ranges::transform(value, std::back_inserter(orders), magnitude);
          }
        } else if constexpr (std::same_as<Value, Device>) {
          details.push_back(value.index);
        } else if constexpr (!std::same_as<Value, std::int64_t>) {
          details.push_back(value == absent ? 0 : 1);
        }
      });
  std::vector<std::pair<std::int64_t, bool>> numbers;
  for (const std::int64_t* const number : numbers_in(test)) {
    numbers.emplace_back(magnitude(*number), *number < 0);
  }
  return std::tuple(test.then.size(), test.op, dims, entries, details, numbers, orders);
}

void drop_dim(std::size_t dim, Dims& sizes, Dims& dim_order, Dims& strides) {
  if (dim < sizes.size()) sizes.erase(dim);
  if (dim < strides.size()) strides.erase(dim);
  if (dim_order.empty()) return;
  const auto named = static_cast<std::int64_t>(dim);
  const auto* const found = std::ranges::find(dim_order, named);
  dim_order.erase(found == dim_order.end() ? dim_order.size() - 1 : found - dim_order.begin());
  // By its low byte, so that an entry which only narrowing makes valid still names the same dim.
  for (std::int64_t& other : dim_order) other -= other > 0 && other % 256 > named ? 1 : 0;
}

void drop_dim_everywhere(std::size_t dim, Case& test) {
  drop_dim(dim, test.sizes, test.dim_order, test.strides);
  auto place = static_cast<std::int64_t>(dim);  // Of that dim, in the tensor so far.
  std::int64_t rank = std::ssize(test.sizes) + 1;
  for (Step& step : test.then) {
    if (step.op == StepOp::Expand && std::ssize(step.sizes) > rank) {
      place += std::ssize(step.sizes) - rank;
    }
    if (!step.sizes.empty()) rank = std::ssize(step.sizes);
    drop_dim(place, step.sizes, step.dim_order, step.strides);
    if (step.dim < 0 && step.dim >= -rank) step.dim += rank;
    if (step.dim > place) --step.dim;
    if (step.axes.empty()) continue;
    for (std::int64_t& axis : step.axes) axis += axis < 0 && axis >= -rank ? rank : 0;
    const std::int64_t moved_to = std::ranges::find(step.axes, place) - step.axes.begin();
    Dims none;
    drop_dim(std::exchange(place, moved_to), none, step.axes, none);
  }
}

// Makes the strides dense again, but for those of size-1 dims, which any value suits.
void refit_strides(const Dims& sizes, const Dims& dim_order, Profile profile, Dims& strides) {
  if (strides.size() != sizes.size()) return;
  const bool has_order = std::ranges::is_permutation(dim_order, Dims::iota(sizes.size()));
  const Dims dense = strides_for(sizes, has_order ? dim_order : order_by_strides(strides), profile);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1) strides[dim] = dense[dim];
  }
}

void refit_all_strides(Case& test) {
  refit_strides(test.sizes, test.dim_order, test.profile, test.strides);
  Dims sizes = test.sizes;
  for (Step& step : test.then) {
    sizes = rough_sizes_after(step, sizes);
    refit_strides(sizes, step.dim_order, test.profile, step.strides);
  }
}

// Lets each reshape take whatever count it now gets, by its first size.
void refit_reshapes(Case& test) {
  Dims sizes = test.sizes;
  for (Step& step : test.then) {
    if (step.op == StepOp::Reshape && !step.sizes.empty() && !step.sizes.contains(-1)) {
      step.sizes[0] = -1;
      step.sizes = rough_sizes_after(step, sizes);
    }
    sizes = rough_sizes_after(step, sizes);
  }
}

// Keeps the buffer and the count of values as far from what the tensor needs as they were.
void refit_buffer(const Case& before, Case& test) {
  const auto refit = [](std::int64_t held, std::int64_t needed_before, std::int64_t needed) {
    return std::max<std::int64_t>(wrapping_add(needed, held - needed_before), 0);
  };
  if (test.buffer_bytes) {
    test.buffer_bytes =
        refit(before.buffer_bytes.value_or(0), rough_bytes(before), rough_bytes(test));
  }
  if (test.op == Op::FromValues) {
    test.count = refit(before.count, rough_numel(before.sizes), rough_numel(test.sizes));
  }
}

// The same layout and steps under another op.
Case with_op(const Case& test, Op op) {
  Case changed{.profile = test.profile,
               .op = op,
               .sizes = test.sizes,
               .dim_order = test.dim_order,
               .strides = test.strides,
               .dtype = test.dtype,
               .dynamism = test.dynamism,
               .then = test.then};
  if (takes_buffer(op)) changed.buffer_bytes = test.buffer_bytes;
  if (op == Op::FromBytes && !changed.buffer_bytes) changed.buffer_bytes = rough_bytes(changed);
  if (op == Op::Full) changed.value = test.fill_value();
  if (!takes_dim_order(op) &&
      std::ranges::is_permutation(test.dim_order, Dims::iota(test.sizes.size()))) {
    changed.strides = strides_for(test.sizes, test.dim_order, test.profile);
    changed.dim_order.clear();
  }
  return changed;
}

// A view op makes what the first step made, as our library has it, and that step goes.
Case with_first_view_hoisted(const Case& test) {
  Case first = test;
  first.then.resize(1);
  const auto made = CoreTarget().final_tensor(first, DataUse::None);
  if (!made) return test;
  return {.profile = test.profile,
          .op = Op::View,
          .sizes = (*made)->sizes(),
          .strides = (*made)->strides(),
          .dtype = test.dtype,
          .buffer_bytes = (*made)->storage()->nbytes(),
          .storage_offset = (*made)->storage_offset(),
          .dynamism = test.dynamism,
          .then = {test.then.begin() + 1, test.then.end()}};
}

// The op makes what the first step made, and that step goes.
Case with_first_step_hoisted(const Case& test) {
  const Step& step = test.then.front();
  if (follows_pytorch(step.op)) return with_first_view_hoisted(test);
  Case hoisted = with_op(test, step.op == StepOp::Copy ? Op::View : Op::FromBlob);
  hoisted.then.erase(hoisted.then.begin());
  hoisted.buffer_bytes.reset();
  if (step.dtype) hoisted.dtype = step.dtype;
  if (hoisted.dim_order.empty() && !hoisted.strides.empty()) {
    hoisted.dim_order = order_by_strides(hoisted.strides);
  }
  if (!step.sizes.empty()) hoisted.sizes = step.sizes;
  if (!step.dim_order.empty() || !step.strides.empty() ||
      hoisted.sizes.size() != test.sizes.size()) {
    hoisted.dim_order = step.dim_order;
  }
  hoisted.strides = step.strides;
  return hoisted;
}

class CaseShrinker final : public Shrinker<Case> {
 public:
  using Shrinker::Shrinker;

 protected:
  void run_passes() override {
    drop_steps();
    simplify_op();
    drop_fields();
    drop_dims();
    // Numbers are the slowest pass, and any other gain undoes its work.
    if (!has_shrunk_) lower_numbers();
  }
  bool is_simpler(const Case& test) const override { return complexity(test) < complexity(best_); }
  bool repair(Case& test) override { return !find_flaw(test); }

  // Tries an edit as it is, and then with the fields that depend on it brought into line.
  bool attempt(const std::function<void(Case&)>& edit) override {
    Case plain = best_;
    edit(plain);
    if (plain == best_) return false;
    Case buffered = plain;
    refit_buffer(best_, buffered);
    Case dense = plain;
    refit_all_strides(dense);
    refit_buffer(best_, dense);
    Case reshaped = buffered;
    refit_reshapes(reshaped);
    return offer(plain) || (buffered != plain && offer(buffered)) ||
           (dense != buffered && offer(dense)) || (reshaped != buffered && offer(reshaped));
  }

 private:
  void drop_steps() {
    for (std::size_t i = best_.then.size(); i-- > 0;) {
      attempt(
          [&](Case& test) { test.then.erase(test.then.begin() + static_cast<std::ptrdiff_t>(i)); });
    }
    while (!best_.then.empty() && offer(with_first_step_hoisted(best_))) {
    }
  }

  void simplify_op() {
    for (const Op op : kAll<Op>) {
      if (op >= best_.op || attempt([&](Case& test) { test = with_op(test, op); })) return;
    }
  }

  // Tries each optional field of the call that `pick` finds in a case at its default.
  template <class Call>
  void drop_optional_fields(const auto& pick) {
    Call::for_each_member([&](CallField field, auto member) {
      if (!spec_of(pick(best_).op).optional.has(field)) return;
      attempt([&](Case& test) { pick(test).*member = defaults_of<Call>().*member; });
    });
  }

  void drop_fields() {
    drop_optional_fields<Case>(std::identity{});
    attempt([](Case& test) { test.dim_order = test.strides = {}; });
    attempt([](Case& test) { test.dtype = ScalarType::Byte; });
    // A target for PyTorch's behaviour need not know ExecuTorch's profiles.
    if (best_.profile != Profile::PyTorch) {
      attempt([](Case& test) { test.profile = Profile::Portable; });
    }
    attempt([](Case& test) { test.value = Scalar{}; });
    attempt([](Case& test) { std::ranges::sort(test.dim_order); });
    for (std::size_t i = 0; i < best_.then.size(); ++i) {
      drop_optional_fields<Step>([&](Case& test) -> Step& { return test.then[i]; });
      attempt([&](Case& test) { test.then[i].device.index = 0; });
      attempt([&](Case& test) { std::ranges::sort(test.then[i].axes); });
    }
  }

  void drop_dims() {
    for (std::size_t dim =
             std::max({best_.sizes.size(), best_.strides.size(), best_.dim_order.size()});
         dim-- > 0;) {
      if (attempt([&](Case& test) { drop_dim_everywhere(dim, test); }) ||
          attempt([&](Case& test) { drop_dim(dim, test.sizes, test.dim_order, test.strides); })) {
        continue;
      }
      // Where only the product matters, another dim can take this one's size.
      for (std::size_t into = 0; dim < best_.sizes.size() && into < best_.sizes.size(); ++into) {
        const auto merge = [&](Case& test) {
          test.sizes[into] = wrapping_multiply(test.sizes[into], test.sizes[dim]);
          for (Step& step : test.then) {
            if (step.sizes.size() == test.sizes.size()) {
              step.sizes[into] = wrapping_multiply(step.sizes[into], step.sizes[dim]);
            }
          }
          drop_dim_everywhere(dim, test);
        };
        if (into != dim && best_.sizes[dim] != 1 && attempt(merge)) break;
      }
    }
    for (std::size_t i = 0; i < best_.then.size(); ++i) {
      for (std::size_t dim = best_.then[i].sizes.size(); dim-- > 0;) {
        attempt([&](Case& test) {
          drop_dim(dim, test.then[i].sizes, test.then[i].dim_order, test.then[i].strides);
        });
      }
    }
  }

  bool set_number(std::size_t index, std::int64_t value) {
    // A step often repeats a size of the op, and the two have to fall together.
    const auto set_copies_too = [&](Case& test) {
      const std::int64_t old = std::exchange(test.sizes[index], value);
      for (Step& step : test.then) std::ranges::replace(step.sizes, old, value);
    };
    return attempt([&](Case& test) { *numbers_in(test)[index] = value; }) ||
           (index < best_.sizes.size() && !best_.then.empty() && attempt(set_copies_too));
  }

  void lower_numbers() {
    for (std::size_t index = 0; index < numbers_in(best_).size(); ++index) {
      const auto number = [&] { return *numbers_in(best_)[index]; };
      const auto lands_on = [&](std::int64_t value) {
        return magnitude(value) <= magnitude(number()) && set_number(index, value);
      };
      if (std::ranges::any_of(std::array<std::int64_t, 4>{0, 1, -1, 2}, lands_on)) continue;
      for (std::int64_t fall = std::int64_t{1} << 62U; fall > 0; fall /= 2) {
        if (fall < magnitude(number())) {
          set_number(index, number() < 0 ? number() + fall : number() - fall);
        }
      }
    }
  }
};

}  // namespace

Case shrink_case(Case failing, const ShrinkJudge& judge) {
  return CaseShrinker(std::move(failing), judge).run();
}

}  // namespace layoutcheck
