#include "fuzz/targets/legacy_strides.h"

#include <algorithm>

#include "layoutcheck/tensor/widths.h"

namespace layoutcheck {

Status legacy_strides(Layout& layout, Profile profile) {
  layout.strides.resize_for_overwrite(layout.sizes.size());
  with_widths(profile, [&]<class Types>(Types) {
    using Stride = Types::Size;
    Stride stride = 1;
    for (std::size_t position = layout.sizes.size(); position-- > 0;) {
      const std::int64_t dim = layout.dim_order[position];
      layout.strides[dim] = stride;
      if (position > 0) stride *= std::max<Stride>(static_cast<Stride>(layout.sizes[dim]), 1);
    }
  });
  return {};
}

}  // namespace layoutcheck
