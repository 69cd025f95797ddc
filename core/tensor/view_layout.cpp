#include "layoutcheck/tensor/view_layout.h"

#include <algorithm>
#include <utility>

namespace layoutcheck {
namespace {

// PyTorch lets these products wrap. That can happen only in a stride or an offset that reaches no
// element, so the wrapped value is harmless, and is kept to match.
std::int64_t wrapped_product(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

std::optional<std::int64_t> dim_from_either_end(std::int64_t dim, std::int64_t rank) {
  if (dim < -rank || dim >= rank) return std::nullopt;
  return dim < 0 ? dim + rank : dim;
}

Dims row_major_strides(const Dims& sizes) {
  Dims strides = sizes;
  std::int64_t stride = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    strides[dim] =
        std::exchange(stride, wrapped_product(stride, std::max<std::int64_t>(sizes[dim], 1)));
  }
  return strides;
}

}  // namespace

Result<ViewLayout> permuted(const Layout& source, IntList axes) {
  const std::int64_t rank = std::ssize(source.sizes);
  ViewLayout view;
  Dims seen;
  for (const std::int64_t axis : axes) {
    const auto dim = dim_from_either_end(axis, rank);
    if (!dim || seen.contains(*dim)) return refuse(Reason::AxesInvalid, axis, rank);
    seen.push_back(*dim);
    view.sizes.push_back(source.sizes[*dim]);
    view.strides.push_back(source.strides[*dim]);
  }
  if (std::ssize(axes) != rank) return refuse(Reason::AxesInvalid, std::ssize(axes), rank);
  return view;
}

Result<ViewLayout> sliced(const Layout& source, std::int64_t dim, std::int64_t start,
                          std::int64_t end, std::int64_t step) {
  const auto cut = dim_from_either_end(dim, std::ssize(source.sizes));
  if (!cut) return refuse(Reason::DimRange, dim, std::ssize(source.sizes));
  if (step <= 0) return refuse(Reason::SliceStep, step);
  const std::int64_t size = source.sizes[*cut];
  // PyTorch's own count of the indices overflows here.
  if (step - 1 > INT64_MAX - size) {
    return refuse_dim(Reason::ValueRange, *cut, step, INT64_MAX - size + 1);
  }
  const auto index_from = [size](std::int64_t least, std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, least, size);
  };
  const std::int64_t first = index_from(0, start);
  const std::int64_t length = index_from(first, end) - first;
  ViewLayout view{source.sizes, source.strides, wrapped_product(first, source.strides[*cut])};
  view.sizes[*cut] = (length + (step - 1)) / step;
  view.strides[*cut] = wrapped_product(source.strides[*cut], step);
  return view;
}

Result<ViewLayout> expanded(const Layout& source, IntList sizes) {
  const std::int64_t added = std::ssize(sizes) - std::ssize(source.sizes);
  if (added < 0) return refuse(Reason::NotExpandable, std::ssize(sizes), std::ssize(source.sizes));
  ViewLayout view{sizes, sizes};
  std::int64_t outside_inner = 0;  // The stride of a new dim of size 1.
  for (std::int64_t dim = std::ssize(sizes); dim-- > 0;) {
    const bool is_new = dim < added;
    const std::int64_t size = is_new ? 1 : source.sizes[dim - added];
    if (sizes[dim] == -1 && !is_new) view.sizes[dim] = size;
    if (view.sizes[dim] == size) {
      view.strides[dim] = is_new ? outside_inner : source.strides[dim - added];
    } else if (size == 1) {
      view.strides[dim] = 0;
    } else {
      return refuse_dim(Reason::NotExpandable, dim, sizes[dim], size);
    }
    outside_inner = wrapped_product(view.sizes[dim], view.strides[dim]);
  }
  return view;
}

Result<Dims> infer_sizes(IntList sizes, std::int64_t numel) {
  Dims inferred = sizes;
  auto* const unknown = std::ranges::find(inferred, -1);
  if (unknown != inferred.end()) *unknown = 1;
  std::int64_t known = 1;
  for (const std::int64_t size : inferred) {
    if (size < 0) return refuse(Reason::ReshapeSizes, size, numel);
    known = wrapped_product(known, size);
  }
  const bool fits = unknown == inferred.end() ? known == numel : known > 0 && numel % known == 0;
  if (!fits) return refuse(Reason::ReshapeSizes, known, numel);
  if (unknown != inferred.end()) *unknown = numel / known;
  LAYOUTCHECK_TRY(count_elements(inferred, Profile::PyTorch));  // The product may have wrapped.
  return inferred;
}

Result<Dims> reshaped_strides(const Layout& source, const Dims& sizes) {
  if (source.numel == 0 && sizes == source.sizes) return source.strides;
  if (source.numel == 0 || source.sizes.empty()) return row_major_strides(sizes);
  // A run is a group of adjacent source dims that are evenly spaced, as one dim would be. Each has
  // to be split among whole new dims. Both lists are used up from the innermost dim.
  Dims strides = sizes;
  std::size_t old_left = source.sizes.size();
  std::size_t new_left = sizes.size();
  while (old_left > 0) {
    const std::int64_t spacing = source.strides[old_left - 1];
    std::int64_t run = source.sizes[--old_left];
    while (old_left > 0 && (source.sizes[old_left - 1] == 1 ||
                            source.strides[old_left - 1] == wrapped_product(run, spacing))) {
      run *= source.sizes[--old_left];
    }
    std::int64_t covered = 1;
    while (new_left > 0 && (covered < run || sizes[new_left - 1] == 1)) {
      strides[--new_left] = wrapped_product(covered, spacing);
      covered *= sizes[new_left];
    }
    if (covered != run) {
      const auto* const inner =
          std::ranges::find_if(source.sizes.begin() + old_left, source.sizes.end() - 1,
                               [](std::int64_t size) { return size != 1; });
      return refuse(Reason::NeedsCopy, static_cast<std::int64_t>(old_left) - 1,
                    inner - source.sizes.begin());
    }
  }
  return strides;
}

Dims preserved_strides(const Layout& source) {
  if (is_exhaustive(source)) return source.strides;
  // Innermost first, starting from row-major. A broadcast dim says nothing of the order, so a dim
  // that moves inwards jumps over it and leaves it where it is.
  Dims order = Dims::iota(source.sizes.size());
  std::ranges::reverse(order);
  for (std::size_t next = 1; next < order.size(); ++next) {
    const std::int64_t dim = order[next];
    std::size_t place = next;
    for (std::size_t inner = next; source.strides[dim] != 0 && inner-- > 0;) {
      const std::int64_t other = order[inner];
      if (source.strides[other] == 0) continue;
      if (source.strides[other] < source.strides[dim]) break;
      if (source.strides[other] > source.strides[dim] || source.sizes[other] > source.sizes[dim]) {
        std::swap(order[inner], order[std::exchange(place, inner)]);
      }
    }
  }
  Dims strides = source.sizes;
  std::int64_t stride = 1;
  for (const std::int64_t dim : order) {
    strides[dim] = std::exchange(stride, stride * source.sizes[dim]);
  }
  return strides;
}

}  // namespace layoutcheck
