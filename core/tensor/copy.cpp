// The members of `Tensor` that move elements, on the host or to and from a device.

#include <cstddef>
#include <utility>

#include "layoutcheck/device/allocator.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "layoutcheck/tensor/tensor.h"

namespace layoutcheck {
namespace {

bool bytes_meet(const void* a, std::int64_t a_bytes, const void* b, std::int64_t b_bytes) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b);
  return a_start <= b_start ? std::cmp_less(b_start - a_start, a_bytes)
                            : std::cmp_less(a_start - b_start, b_bytes);
}

bool same_steps(const Dims& sizes, const Dims& a, const Dims& b) {
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] > 1 && a[dim] != b[dim]) return false;
  }
  return true;
}

enum class Direction : std::uint8_t { ToDevice, ToHost };

// Moves all the bytes from a device tensor's first element to its last, gaps included.
Status transfer(const Tensor& on_device, void* host, Direction direction) {
  const auto allocator = get_device_allocator(on_device.device_type());
  if (!allocator) return refuse(Reason::NoAllocator);
  const auto nbytes = static_cast<std::size_t>(on_device.extent_bytes());
  const DeviceIndex index = on_device.device_index();
  const auto copied =
      direction == Direction::ToDevice
          ? allocator->copy_host_to_device(on_device.data_ptr(), host, nbytes, index)
          : allocator->copy_device_to_host(host, on_device.data_ptr(), nbytes, index);
  if (!copied) return refuse(Reason::DeviceError, std::to_underlying(copied.error()));
  return {};
}

// An allocator copies only flat ranges, so a device side is staged in host memory.
Status copy_through_host(const Tensor& to, const Tensor& from) {
  const auto staged_from = allocate_storage(from.is_cpu() ? 0 : from.extent_bytes());
  const auto staged_to = allocate_storage(to.is_cpu() ? 0 : to.extent_bytes());
  LAYOUTCHECK_TRY(staged_from);
  LAYOUTCHECK_TRY(staged_to);
  void* const source = from.is_cpu() ? from.data_ptr() : (*staged_from)->data();
  void* const target = to.is_cpu() ? to.data_ptr() : (*staged_to)->data();
  if (!from.is_cpu()) LAYOUTCHECK_TRY(transfer(from, source, Direction::ToHost));
  // The bytes in the destination's gaps have to go back as they were.
  if (!to.is_cpu() && !to.is_dense()) LAYOUTCHECK_TRY(transfer(to, target, Direction::ToHost));
  strided_copy(to.sizes(), to.itemsize(), target, to.memory_strides(), source,
               from.memory_strides());
  return to.is_cpu() ? Status{} : transfer(to, target, Direction::ToDevice);
}

}  // namespace

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the elements.
Status Tensor::copy_(const Tensor& source) {
  if (!defined() || !source.defined()) return refuse(Reason::UndefinedTensor);
  if (sizes() != source.sizes()) return refuse(Reason::SizesDiffer);
  if (dtype() != source.dtype()) {
    return refuse(Reason::DtypesDiffer, std::to_underlying(source.dtype()),
                  std::to_underlying(dtype()));
  }
  if (is_empty()) return {};
  if (data_ptr() == nullptr || source.data_ptr() == nullptr) return refuse(Reason::NoData);
  if (!is_dense() && !is_provably_unique(layout())) return refuse(Reason::Overlap);
  if (context().shape_only) return {};
  if (source.context().shape_only) return refuse(Reason::NoData);

  const Dims to_strides = memory_strides();
  const Dims from_strides = source.memory_strides();
  const bool lie_alike = same_steps(sizes(), to_strides, from_strides);
  if (device() == source.device()) {
    if (lie_alike && data_ptr() == source.data_ptr()) return {};
    if (bytes_meet(data_ptr(), extent_bytes(), source.data_ptr(), source.extent_bytes())) {
      return refuse(Reason::Overlap);
    }
  }
  if (is_cpu() && source.is_cpu()) {
    strided_copy(sizes(), itemsize(), data_ptr(), to_strides, source.data_ptr(), from_strides);
    return {};
  }
  if (!lie_alike || !is_dense() || is_cpu() == source.is_cpu()) {
    return copy_through_host(*this, source);
  }
  return is_cpu() ? transfer(source, data_ptr(), Direction::ToHost)
                  : transfer(*this, source.data_ptr(), Direction::ToDevice);
}

Result<TensorPtr> Tensor::clone_contiguous() const {
  if (!defined()) return refuse(Reason::UndefinedTensor);
  // As a view, since a row-major stride that does not fit the profile must not wrap.
  Layout packed;
  LAYOUTCHECK_TRY(resolve_layout({sizes()}, Profile::PyTorch, checked_strides, packed));
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_strided({sizes(), {}, packed.strides}, 0, dtype(), std::nullopt,
                                  dynamism(), context(), spec));
  auto clone = allocate_tensor_on(device(), spec);
  if (clone) LAYOUTCHECK_TRY((*clone)->copy_(*this));
  return clone;
}

Status Tensor::read_item(void* value, ScalarType value_dtype) const {
  if (!defined()) return refuse(Reason::UndefinedTensor);
  if (numel() != 1) return refuse(Reason::NotOneElement, numel());
  if (!can_cast(dtype(), value_dtype)) {
    return refuse(Reason::CastNotAllowed, std::to_underlying(dtype()),
                  std::to_underlying(value_dtype));
  }
  if (data_ptr() == nullptr || context().shape_only) return refuse(Reason::NoData);
  std::uint64_t fetched = 0;
  if (!is_cpu()) LAYOUTCHECK_TRY(transfer(*this, &fetched, Direction::ToHost));
  cast_elements(1, value, value_dtype, is_cpu() ? data_ptr() : &fetched, dtype());
  return {};
}

}  // namespace layoutcheck
