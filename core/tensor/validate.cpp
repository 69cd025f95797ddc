#include "layoutcheck/tensor/validate.h"

namespace layoutcheck {
namespace {

// Converts to a `Layout` without the zeroing that value-initialising one would do.
struct BlankLayout {
  operator Layout() const noexcept {
    Layout layout;
    return layout;
  }
};

}  // namespace

Result<Layout> validate_layout_args(const LayoutArgs& args, Profile profile) noexcept {
  Result<Layout> layout(std::in_place, BlankLayout{});
  const Status status = resolve_layout(args, profile, checked_strides, *layout);
  if (!status) layout = std::unexpected(status.error());
  return layout;
}

Result<std::int64_t> validate_tensor_layout(IntList sizes, IntList dim_order, IntList strides,
                                            ScalarType dtype,
                                            std::optional<std::int64_t> buffer_bytes,
                                            Profile profile) noexcept {
  Layout layout;
  LAYOUTCHECK_TRY(resolve_layout({sizes, dim_order, strides}, profile, checked_strides, layout));
  const auto nbytes = count_bytes(layout.numel, dtype, profile);
  if (nbytes && buffer_bytes && *buffer_bytes != *nbytes) {
    return refuse(Reason::BufferSize, *buffer_bytes, *nbytes);
  }
  return nbytes;
}

}  // namespace layoutcheck
