#include "layoutcheck/explain/model_input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace layoutcheck {
namespace {

// How far one step along a dim takes the two layouts apart.
struct Drift {
  std::int64_t size;
  std::int64_t per_step;
};

// The indices at which the drifts add up to nothing. The last dim is solved for, not walked.
std::int64_t count_in_place(std::span<const Drift> drifts, std::int64_t so_far) {
  const auto [size, per_step] = drifts.front();
  if (drifts.size() == 1) {
    return so_far % per_step == 0 && -so_far / per_step >= 0 && -so_far / per_step < size ? 1 : 0;
  }
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    count += count_in_place(drifts.subspan(1), so_far + (i * per_step));
  }
  return count;
}

std::optional<Dims> index_at(const Layout& layout, std::int64_t position) {
  Dims index = layout.sizes;
  for (const std::int64_t dim : layout.dim_order) {
    const bool moves = layout.sizes[dim] > 1 && layout.strides[dim] > 0;
    index[dim] = moves ? std::min(position / layout.strides[dim], layout.sizes[dim] - 1) : 0;
    position -= index[dim] * layout.strides[dim];
  }
  return position == 0 ? std::optional(index) : std::nullopt;
}

std::optional<Misplacement> find_misplacement(const Layout& input, const Layout& read) {
  constexpr std::int64_t kLongestWalk = std::int64_t{1} << 27U;
  if (input.numel == 0) return std::nullopt;
  std::vector<Drift> drifts;
  std::size_t innermost = 0;
  std::int64_t drifting = 1;
  for (std::size_t dim = 0; dim < input.sizes.size(); ++dim) {
    if (input.sizes[dim] == 1 || input.strides[dim] == read.strides[dim]) continue;
    drifts.push_back({input.sizes[dim], input.strides[dim] - read.strides[dim]});
    drifting *= input.sizes[dim];
    innermost = dim;
  }
  if (drifts.empty()) return std::nullopt;

  Misplacement misplaced{{}, input.sizes, index_at(input, read.strides[innermost])};
  std::ranges::fill(misplaced.first, 0);
  misplaced.first[innermost] = 1;
  std::ranges::sort(drifts, {}, &Drift::size);
  if (drifting / drifts.back().size <= kLongestWalk) {
    misplaced.count = input.numel - (count_in_place(drifts, 0) * (input.numel / drifting));
  }
  return misplaced;
}

void check_sizes(const Layout& input, const ModelTensor& wanted, InputFit& fit) {
  const Dims& sizes = input.sizes;
  if (sizes.size() != wanted.sizes.size()) {
    fit.problems.push_back(fmt::format("the input has rank {}, and the method takes rank {}: {}",
                                       sizes.size(), wanted.sizes.size(), wanted.sizes));
    return;
  }
  const bool is_static = wanted.dynamism == Dynamism::Static;
  const auto* const odd =
      std::ranges::mismatch(sizes, wanted.sizes, [&](std::int64_t size, std::int64_t bound) {
        return is_static ? size == bound : size <= bound;
      }).in1;
  if (odd == sizes.end()) return;
  const std::ptrdiff_t dim = odd - sizes.begin();
  const std::int64_t capacity = count_elements(wanted.sizes, Profile::Aten).value_or(0);
  const bool is_refused = is_static || input.numel > capacity;
  std::string text =
      is_static
          ? fmt::format(
                "dim {} has size {}, and the method takes exactly {}: its static sizes are {}", dim,
                *odd, wanted.sizes[dim], wanted.sizes)
      : is_refused
          ? fmt::format(
                "the input has {} elements, and the method takes at most {}: its bounds are {}",
                input.numel, capacity, wanted.sizes)
          : fmt::format(
                "dim {} has size {}, which is past the bounds {} that the model was exported for. "
                "The runtime bounds only the count of elements",
                dim, *odd, wanted.sizes);
  if (const Dims axes = axes_that_move_channels(sizes, wanted); !axes.empty()) {
    const bool are_last = axes[axes.size() - 1] + 2 == std::ssize(axes);
    text +=
        fmt::format(". It looks like {} sizes given to an {} model, which permute({}) mends",
                    are_last ? "NHWC" : "NCHW", are_last ? "NCHW" : "NHWC", fmt::join(axes, ", "));
  }
  (is_refused ? fit.problems : fit.doubts).push_back(std::move(text));
  if (!is_refused) fit.remedy = "export with bounds that hold these sizes";
}

std::string describe(const Misplacement& misplaced, const Layout& input, const Dims& order) {
  return fmt::format(
      "the method reads in dim order {}, and the input has order {} and strides {}. Nothing "
      "compares them, so it runs with {} of its {} "
      "values misplaced: the first is element {}, which gets {}",
      order, input.dim_order, input.strides,
      misplaced.count ? std::to_string(*misplaced.count) : "many", input.numel, misplaced.first,
      misplaced.gets ? fmt::format("the value of {}", *misplaced.gets)
                     : "bytes that belong to no element");
}

}  // namespace

bool has_sizes_for(const Dims& sizes, const ModelTensor& wanted) {
  return std::ranges::equal(sizes, wanted.sizes, [&](std::int64_t size, std::int64_t bound) {
    return wanted.dynamism == Dynamism::Static ? size == bound : size <= bound;
  });
}

Dims axes_that_move_channels(const Dims& sizes, const ModelTensor& wanted) {
  if (sizes.size() < 3 || sizes.size() != wanted.sizes.size()) return {};
  for (std::size_t channels = sizes.size() == 3 ? 0 : 1; channels <= 1; ++channels) {
    for (const bool are_last : {true, false}) {
      Dims axes = Dims::iota(sizes.size());
      std::rotate(axes.begin() + channels, are_last ? axes.end() - 1 : axes.begin() + channels + 1,
                  axes.end());
      Dims moved;
      for (const std::int64_t axis : axes) moved.push_back(sizes[axis]);
      if (has_sizes_for(moved, wanted)) return axes;
    }
  }
  return {};
}

InputFit fit_input(const Layout& input, ScalarType dtype, const ModelTensor& wanted,
                   Binding binding) {
  InputFit fit;
  if (dtype != wanted.dtype) {
    fit.problems.push_back(
        fmt::format("the input is {}, and the method takes {}", dtype, wanted.dtype));
  }
  const std::size_t before = fit.problems.size();
  check_sizes(input, wanted, fit);
  // With the wrong sizes the method does not run, so nothing is misplaced.
  if (fit.problems.size() > before) return fit;
  if (binding == Binding::Python) {
    if (!is_exhaustive(input)) {
      fit.problems.emplace_back("the Python runtime takes only dense inputs");
    }
    return fit;
  }

  // A dense input's strides may have wrapped, so they are worked out again in 64 bits.
  Layout given = input;
  if (Layout dense = input;
      wrapped_strides(dense, Profile::Portable) && dense.strides == input.strides) {
    std::ignore = wrapped_strides(given, Profile::Aten);
  }
  Layout read;
  if (const Status status =
          resolve_layout({input.sizes, wanted.dim_order}, Profile::Aten, wrapped_strides, read);
      !status) {
    fit.problems.push_back("the method's own input is invalid: " + status.error().message());
    return fit;
  }
  fit.misplaced = find_misplacement(given, read);
  if (fit.misplaced) fit.problems.push_back(describe(*fit.misplaced, input, read.dim_order));
  return fit;
}

}  // namespace layoutcheck
