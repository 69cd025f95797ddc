#pragma once

#include <cstdint>
#include <optional>

#include "layoutcheck/tensor/layout.h"

// The sizes and strides that PyTorch gives to a view or a copy, apart from any storage. A source is
// a layout that the rules accepted. A result still has to pass `resolve_view`.

namespace layoutcheck {

struct ViewLayout {
  Dims sizes;
  Dims strides;
  std::int64_t offset_increment = 0;
};

Result<ViewLayout> permuted(const Layout& source, IntList axes);
Result<ViewLayout> sliced(const Layout& source, std::int64_t dim, std::int64_t start,
                          std::int64_t end, std::int64_t step);
Result<ViewLayout> expanded(const Layout& source, IntList sizes);

/// The sizes, with a -1 replaced so that they hold `numel` elements.
Result<Dims> infer_sizes(IntList sizes, std::int64_t numel);

/// Strides that read the source's elements in order under sizes of the same count, if any do.
Result<Dims> reshaped_strides(const Layout& source, const Dims& sizes);

/// The strides of PyTorch's `clone`: a dense source's own, or else dense ones in a like order.
Dims preserved_strides(const Layout& source);

}  // namespace layoutcheck
