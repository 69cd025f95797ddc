#include "layoutcheck/explain/model_input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "layoutcheck/explain/fixes.h"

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

std::optional<std::string> find_size_problem(const Dims& sizes, const ModelTensor& wanted) {
  if (sizes.size() != wanted.sizes.size()) {
    return fmt::format("the input has rank {}, and the method takes rank {}: {}", sizes.size(),
                       wanted.sizes.size(), wanted.sizes);
  }
  const bool is_static = wanted.dynamism == Dynamism::Static;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (is_static ? sizes[dim] != wanted.sizes[dim] : sizes[dim] > wanted.sizes[dim]) {
      return fmt::format("dim {} has size {}, and the method takes {} {}: its {} {}", dim,
                         sizes[dim], is_static ? "exactly" : "at most", wanted.sizes[dim],
                         is_static ? "static sizes are" : "bounds are", wanted.sizes);
    }
  }
  return std::nullopt;
}

std::string describe(const Misplacement& misplaced, const Layout& input, const Dims& order) {
  return fmt::format(
      "the method reads in dim order {}, and the input has order {} and strides {}. Nothing "
      "compares them, so it runs with {} of its {} "
      "values misplaced: the first is element {}, which gets {}. Call {}, which copies, or export "
      "the model for this layout",
      order, input.dim_order, input.strides,
      misplaced.count ? std::to_string(*misplaced.count) : "many", input.numel, misplaced.first,
      misplaced.gets ? fmt::format("the value of {}", *misplaced.gets)
                     : "bytes that belong to no element",
      packing_call(order));
}

}  // namespace

InputFit fit_input(const Layout& input, ScalarType dtype, const ModelTensor& wanted) {
  InputFit fit;
  if (dtype != wanted.dtype) {
    fit.problems.push_back(fmt::format(
        "the input is {}, and the method takes {}: cast it, which copies", dtype, wanted.dtype));
  }
  if (auto problem = find_size_problem(input.sizes, wanted)) {
    fit.problems.push_back(std::move(*problem));
  }
  if (input.sizes.size() != wanted.sizes.size()) return fit;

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
