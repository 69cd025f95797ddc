#pragma once

#include <cstdint>
#include <optional>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/profile.h"
#include "layoutcheck/tensor/error.h"

// Layout arithmetic, apart from any storage. Nothing here aborts or throws, or allocates within
// ExecuTorch's rank limit.

namespace layoutcheck {

/// A layout as a caller gives it. An empty `dim_order` or `strides` is not given.
struct LayoutArgs {
  IntList sizes{};
  IntList dim_order{};
  IntList strides{};
};

/// A layout that the rules accepted, with nothing left out.
struct Layout {
  Dims sizes;
  Dims dim_order;
  Dims strides;
  std::int64_t numel = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// Sets `layout.strides` to the dense ones for its sizes and order, or refuses.
using StrideRule = Status (*)(Layout& layout, Profile profile);

/// The validator's rule: refuses a stride that does not fit the profile.
Status checked_strides(Layout& layout, Profile profile);

/// The factories' rule: keeps the two's-complement wrapped value of such a stride.
Status wrapped_strides(Layout& layout, Profile profile);

/// The one resolver, behind the validator and every factory. On a refusal `layout` is unspecified.
Status resolve_layout(const LayoutArgs& args, Profile profile, StrideRule rule, Layout& layout);

/// Resolves a view, which keeps the caller's strides. Returns the bytes that it needs.
Result<std::int64_t> resolve_view(const LayoutArgs& args, std::int64_t storage_offset,
                                  ScalarType dtype, std::optional<std::int64_t> buffer_bytes,
                                  Profile profile, Layout& layout);

/// Refuses a size or stride that the profile's type cannot hold.
Status check_value_range(const LayoutArgs& args, Profile profile);

/// The product of sizes that are in range, refused if it passes the profile's count at any step.
Result<std::int64_t> count_elements(IntList sizes, Profile profile);

/// The bytes in `numel` packed elements.
Result<std::int64_t> count_bytes(std::int64_t numel, ScalarType dtype, Profile profile);

/// The dims sorted by stride, largest first, and equal strides in index order.
Dims order_by_strides(IntList strides);

/// Whether the elements fill their span exactly, in the layout's dim order.
bool is_exhaustive(const Layout& layout);

/// Whether each stride passes the last offset that the smaller ones reach. If so, no two elements
/// share an address. The layout is one that `resolve_view` accepted.
bool is_provably_unique(const Layout& layout);

}  // namespace layoutcheck
