#include "layoutcheck/tensor/error.h"

#include <fmt/format.h>

#include <string_view>

#include "layoutcheck/model/dtype.h"

namespace layoutcheck {
namespace {

std::string_view wording(const Error& error) {
  using enum Reason;
  switch (error.reason) {
    case ValueRange:
      return error.dim == Error::kNoDim ? "the value or range does not fit the dtype"
                                        : "{given} on dim {dim} does not fit the size and stride "
                                          "type, whose limit is {expected}";
    case DimOrderLength: return "the dim order has length {given}, and the rank is {expected}";
    case StridesLength: return "the strides have length {given}, and the rank is {expected}";
    case RankLimit: return "the rank is {given}, and the limit is {expected}";
    case DimOrderInvalid:
      return "the dim order must name each dim from 0 to {expected} once, and {given} is repeated "
             "or out of range";
    case NegativeSize: return "dim {dim} has the negative size {given}";
    case NumelOverflow: return "the element count passes {expected} at dim {dim}, of size {given}";
    case StrideOverflow: return "the dense stride of dim {dim} passes {expected}";
    case StrideMismatch: return "dim {dim} has stride {given}, and its dense stride is {expected}";
    case NbytesOverflow: return "the byte count passes {expected}";
    case BufferSize: return "the buffer's length is {given}, and the tensor needs {expected}";
    case CastNotAllowed: return "{given_dtype} cannot be cast to {expected_dtype}";
    case NegativeStride: return "dim {dim} has the negative stride {given}";
    case NegativeOffset: return "the storage offset {given} is negative";
    case OutOfBounds: return "the buffer has {given} bytes, and the view needs {expected}";
    case DimOrderMismatch:
      return "dim {dim} has stride {given}, yet the dim order puts it inside a dim of stride "
             "{expected}";
    case NotDense: return "the source has gaps or overlaps";
    case ViewTooLarge: return "the alias has {given} elements, and its source {expected}";
    case RankChange: return "a resize cannot change the rank from {expected} to {given}";
    case StaticShape:
      return "the tensor is static, so dim {dim} cannot go from {expected} to {given}";
    case OverCapacity: return "{given} elements pass the tensor's capacity of {expected}";
    case NotOnCpu: return "the tensor is not on the CPU";
    case SameDevice: return "exactly one end of a transfer must be the CPU";
    case NoData: return "the tensor's data is null";
    case Overlap: return "the destination overlaps itself or the source";
    case DtypeInvalid: return "{given} is not the number of a dtype";
    case NoAllocator: return "no allocator is registered for the device";
    case DeviceError: return "the device's allocator failed with code {given}";
    case SizesDiffer: return "the source and the destination have different sizes";
    case DtypesDiffer: return "the source is {given_dtype}, and the destination {expected_dtype}";
    case DimRange: return "there is no dim {given} in a tensor of rank {expected}";
    case UndefinedTensor: return "the tensor or its storage is null, or was reset";
    case OutOfMemory: return "{given} bytes could not be allocated";
    case DeviceInvalid: return "{given} is not the number of a device type";
    case NotOneElement: return "the tensor has {given} elements, and an item needs exactly one";
    case AxesInvalid: return "the axes must name each of the {expected} dims once";
    case SliceStep: return "a slice's step must be positive, and is {given}";
    case NotExpandable:
      return error.dim == Error::kNoDim
                 ? "an expand cannot lower the rank from {expected} to {given}"
                 : "dim {dim} cannot expand from size {expected} to {given}";
    case ReshapeSizes:
      return "the sizes do not hold exactly {expected} elements, with one -1 at most";
    case NeedsCopy:
      return "dims {given} and {expected} do not follow one another in memory, so joining them "
             "needs a copy";
  }
  return "the call was refused";
}

}  // namespace

std::string Error::message() const {
  return fmt::format(fmt::runtime(wording(*this)), fmt::arg("dim", dim), fmt::arg("given", given),
                     fmt::arg("expected", expected),
                     fmt::arg("given_dtype", name_of(static_cast<ScalarType>(given))),
                     fmt::arg("expected_dtype", name_of(static_cast<ScalarType>(expected))));
}

}  // namespace layoutcheck
