#include "layoutcheck/explain/tensor_fixes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace layoutcheck {
namespace {

// What is done to a tensor, in this order.
struct Recipe {
  Dims axes{};
  std::optional<ScalarType> dtype{};
  std::optional<Dims> packs_in{};

  bool copies() const { return dtype || packs_in; }
};

Dims permuted(const Dims& values, const Dims& axes) {
  Dims result;
  for (const std::int64_t axis : axes) result.push_back(values[axis]);
  return axes.empty() ? values : result;
}

Dims inverse(const Dims& order) {
  Dims back = order;
  for (std::int64_t place = 0; place < std::ssize(order); ++place) back[order[place]] = place;
  return back;
}

std::optional<Dims> dense_strides(const Dims& sizes, const Dims& order) {
  Layout layout;
  if (!resolve_layout({sizes, order}, Profile::Aten, checked_strides, layout)) return std::nullopt;
  return layout.strides;
}

// Whether the elements already lie as they do in this order.
bool lies_in(const Dims& sizes, const Dims& strides, const Dims& order) {
  const auto dense = dense_strides(sizes, order);
  for (std::size_t dim = 0; dense && dim < sizes.size() && !sizes.contains(0); ++dim) {
    if (sizes[dim] != 1 && strides[dim] != (*dense)[dim]) return false;
  }
  return dense.has_value();
}

std::string pytorch_code(const Recipe& recipe) {
  std::string code = "t";
  if (!recipe.axes.empty()) code += fmt::format(".permute({})", fmt::join(recipe.axes, ", "));
  if (recipe.dtype) code += fmt::format(".to(torch.{})", *recipe.dtype);
  if (!recipe.packs_in) return code;
  const Dims& order = *recipe.packs_in;
  if (std::ranges::is_sorted(order)) return code + ".contiguous()";
  if (is_conventional(order)) {
    return fmt::format("{}.contiguous(memory_format=torch.channels_last{})", code,
                       order.size() == 5 ? "_3d" : "");
  }
  return fmt::format("{}.permute({}).contiguous().permute({})", code, fmt::join(order, ", "),
                     fmt::join(inverse(order), ", "));
}

std::string numpy_code(const Recipe& recipe) {
  const auto transpose = [](const Dims& axes) {
    return std::ranges::is_sorted(axes) ? "" : fmt::format(".transpose({})", fmt::join(axes, ", "));
  };
  std::string code = "t" + transpose(recipe.axes);
  if (recipe.dtype) code += fmt::format(".astype('{}')", *recipe.dtype);
  if (!recipe.packs_in) return code;
  return fmt::format("np.ascontiguousarray({}{}){}", code, transpose(*recipe.packs_in),
                     transpose(inverse(*recipe.packs_in)));
}

std::string words_for(const Recipe& recipe) {
  std::vector<std::string> steps;
  if (!recipe.axes.empty()) steps.push_back(fmt::format("permute its dims to {}", recipe.axes));
  if (recipe.dtype) steps.push_back(fmt::format("cast it to {}", *recipe.dtype));
  if (const auto& order = recipe.packs_in) {
    steps.push_back(std::ranges::is_sorted(*order)
                        ? "copy its elements into a row-major buffer"
                        : fmt::format("copy its elements into a buffer in dim order {}", *order));
  }
  return fmt::to_string(fmt::join(steps, ", then "));
}

Fix worded(const Recipe& recipe, Api api, Case fixed) {
  const bool is_in_numpy = !recipe.dtype || is_complex(*recipe.dtype) ||
                           (has_values(*recipe.dtype) && recipe.dtype != ScalarType::BFloat16);
  Fix fix{words_for(recipe), recipe.copies(), std::move(fixed)};
  if (api == Api::PyTorch || (api == Api::NumPy && is_in_numpy)) {
    fix.code = api == Api::PyTorch ? pytorch_code(recipe) : numpy_code(recipe);
    fix.advice = "use " + fix.code;
  } else if (api == Api::DLPack) {
    fix.advice = fmt::format("have the producer {} before it exports the tensor", fix.advice);
  } else if (api == Api::ExecuTorch) {
    fix.advice += fmt::format(", as {} does in PyTorch", pytorch_code(recipe));
  }
  if (fix.copies) fix.advice += "; writes to the copy no longer reach the original";
  return fix;
}

// The case of what the recipe gives. `order` is the one that the elements then lie in.
Case after(Case test, const Recipe& recipe, const Dims& order) {
  test.sizes = permuted(test.sizes, recipe.axes);
  test.strides.clear();
  test.dim_order = std::ranges::is_sorted(order) ? Dims{} : order;
  if (!spec_of(test.op).takes(CallField::DimOrder) && !test.dim_order.empty()) {
    test.strides = dense_strides(test.sizes, std::exchange(test.dim_order, {})).value_or(Dims{});
  }
  if (recipe.dtype) test.dtype = recipe.dtype;
  if (test.op == Op::View) test.op = Op::FromBlob;
  test.storage_offset = 0;
  if (test.buffer_bytes) {
    const auto bytes = count_elements(test.sizes, Profile::Aten).and_then([&](std::int64_t numel) {
      return count_bytes(numel, test.dtype_or_default(), Profile::Aten);
    });
    test.buffer_bytes = bytes.value_or(0);
  }
  return test;
}

// Only the strides of dims that are never stepped along change.
std::optional<Fix> with_same_memory(const Case& test, const Dims& order, Api api,
                                    bool is_row_major) {
  auto strides = dense_strides(test.sizes, order);
  if (!strides) return std::nullopt;
  Fix fix{fmt::format("pass the strides {}", *strides), false, test};
  fix.fixed.strides = *strides;
  fix.fixed.dim_order.clear();
  if (api == Api::PyTorch) {
    fix.code = fmt::format("t.as_strided(t.shape, {})", *strides);
  } else if (api == Api::NumPy) {
    fix.code = fmt::format(
        "np.lib.stride_tricks.as_strided(t, strides=[n * t.itemsize for n in {}])", *strides);
  }
  if (!fix.code.empty()) fix.advice = "use " + fix.code;
  fix.advice += fmt::format(": it is the same memory, {}",
                            std::ranges::is_sorted(order) ? "row-major" : "channels-last");
  if (is_row_major && api == Api::PyTorch) fix.advice += ", and .contiguous() would change nothing";
  return fix;
}

// Sets what a model needs besides an order.
Recipe recipe_for_model(const Case& test, const ModelTensor& wanted) {
  Recipe recipe;
  if (!has_sizes_for(test.sizes, wanted)) recipe.axes = axes_that_move_channels(test.sizes, wanted);
  if (test.dtype_or_default() != wanted.dtype) recipe.dtype = wanted.dtype;
  return recipe;
}

}  // namespace

bool is_conventional(const Dims& order) {
  return std::ranges::is_sorted(order) || order == channels_last_order(order.size());
}

std::vector<Fix> ways_to_make_dense(const Case& test, const Anatomy& anatomy,
                                    const Audience& audience) {
  // PyTorch has no negative strides, so such a tensor is not one of its own.
  const bool is_reversed =
      std::ranges::any_of(anatomy.strides, [](std::int64_t stride) { return stride < 0; });
  const Api api = audience.api == Api::PyTorch && is_reversed ? Api::ExecuTorch : audience.api;
  const ModelTensor* const wanted = audience.model_input;
  const Dims row_major = Dims::iota(test.sizes.size());
  if (wanted != nullptr && !std::ranges::is_permutation(wanted->dim_order, row_major)) return {};
  Recipe recipe = wanted != nullptr ? recipe_for_model(test, *wanted) : Recipe{};
  const Dims order = wanted != nullptr ? wanted->dim_order : row_major;
  const bool is_in_order =
      lies_in(permuted(test.sizes, recipe.axes), permuted(anatomy.strides, recipe.axes), order);
  if (!is_in_order) recipe.packs_in = order;

  std::vector<Fix> fixes;
  const bool is_row_major = lies_in(test.sizes, anatomy.strides, row_major);
  const Dims& own_order = is_row_major ? row_major : anatomy.dim_order;
  if (is_conventional(own_order) && lies_in(test.sizes, anatomy.strides, own_order)) {
    if (auto fix = with_same_memory(test, own_order, api, is_row_major)) {
      fixes.push_back(std::move(*fix));
    }
  }
  if (recipe.copies() || !recipe.axes.empty()) {
    Fix& fix = fixes.emplace_back(worded(recipe, api, after(test, recipe, order)));
    if (is_reversed && api == Api::ExecuTorch) {
      fix.advice = words_for(recipe) +
                   ": no tensor has a negative stride. For a NumPy array, pass --for numpy";
    }
  }
  return fixes;
}

std::optional<Fix> fix_for_misalignment(const Case& test, const Audience& audience) {
  const ModelTensor* const wanted = audience.model_input;
  const Dims row_major = Dims::iota(test.sizes.size());
  if (wanted != nullptr && !std::ranges::is_permutation(wanted->dim_order, row_major)) {
    return std::nullopt;
  }
  Recipe recipe = wanted != nullptr ? recipe_for_model(test, *wanted) : Recipe{};
  const Dims& order = recipe.packs_in.emplace(wanted != nullptr ? wanted->dim_order : row_major);
  // No tensor of PyTorch's or ExecuTorch's is like this.
  return worded(recipe, audience.api == Api::DLPack ? Api::DLPack : Api::NumPy,
                after(test, recipe, order));
}

}  // namespace layoutcheck
