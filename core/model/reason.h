#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// Why a call was refused.
// clang-format off
enum class Reason : std::uint8_t {
  ValueRange, DimOrderLength, StridesLength, RankLimit, DimOrderInvalid, NegativeSize,
  NumelOverflow, StrideOverflow, StrideMismatch, NbytesOverflow, BufferSize, CastNotAllowed,
  NegativeStride, NegativeOffset, OutOfBounds, DimOrderMismatch,
  NotDense, ViewTooLarge, RankChange, StaticShape, OverCapacity, NotOnCpu, SameDevice, NoData,
  Overlap,
  // A case cannot ask for these: they take a bad argument, a failing device or no memory.
  DtypeInvalid, NoAllocator, DeviceError, SizesDiffer, DtypesDiffer, DimRange, UndefinedTensor,
  OutOfMemory, DeviceInvalid, NotOneElement,
  // PyTorch's own refusals of a step.
  AxesInvalid, SliceStep, NotExpandable, ReshapeSizes, NeedsCopy,
};
// clang-format on

constexpr auto names(Reason) {
  return word_list("value-range", "dim-order-length", "strides-length", "rank-limit",
                   "dim-order-invalid", "negative-size", "numel-overflow", "stride-overflow",
                   "stride-mismatch", "nbytes-overflow", "buffer-size", "cast-not-allowed",
                   "negative-stride", "negative-offset", "out-of-bounds", "dim-order-mismatch",
                   "not-dense", "view-too-large", "rank-change", "static-shape", "over-capacity",
                   "not-on-cpu", "same-device", "no-data", "overlap", "dtype-invalid",
                   "no-allocator", "device-error", "sizes-differ", "dtypes-differ", "dim-range",
                   "undefined-tensor", "out-of-memory", "device-invalid", "not-one-element",
                   "axes-invalid", "slice-step", "not-expandable", "reshape-sizes", "needs-copy");
}

}  // namespace layoutcheck
