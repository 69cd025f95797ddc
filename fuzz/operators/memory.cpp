#include "fuzz/operators/memory.h"

#include <algorithm>
#include <cstring>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/strided_copy.h"

namespace layoutcheck {
namespace {

// On each side of a buffer. It is also the alignment, which is that of the widest vector.
constexpr std::size_t kGuardBytes = 64;
// Untouched memory after the block. A long overrun ends there, and not in the heap, where it would
// fail some later call.
constexpr std::size_t kSpareBytes = std::size_t{32} << 20U;

Dims row_major_strides(const Dims& sizes) {
  return strides_for(sizes, Dims::iota(sizes.size()), Profile::PyTorch);
}

}  // namespace

Dims strides_of(const CallTensor& tensor) {
  if (!tensor.strides.empty()) return tensor.strides;
  return tensor.dim_order.empty() ? row_major_strides(tensor.sizes)
                                  : strides_for(tensor.sizes, tensor.dim_order, Profile::PyTorch);
}

CallResult read_result(const void* first, const Dims& sizes, const Dims& strides,
                       ScalarType dtype) {
  CallResult result{sizes, dtype, std::vector<std::byte>(rough_numel(sizes) * item_size(dtype))};
  if (!result.data.empty()) {
    strided_copy(sizes, item_size(dtype), result.data.data(), row_major_strides(sizes), first,
                 strides);
  }
  return result;
}

std::byte* CallMemory::first_element(std::size_t tensor) {
  const CallTensor& described = call_->tensors[tensor];
  return bytes_.data() + placements_[tensor].start +
         (described.storage_offset * item_size(described.dtype));
}

void CallMemory::prepare(const OperatorCall& call) {
  call_ = &call;
  placements_.resize(call.tensors.size());
  std::size_t end = kGuardBytes;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    reference::Placement& placement = placements_[i];
    placement.start = end;
    placement.strides = strides_of(tensor);
    // A kernel that takes a broadcast tensor for a dense one still stays inside.
    const std::int64_t count =
        std::max(rough_span(tensor.sizes, placement.strides, 0), rough_numel(tensor.sizes));
    placement.length = (tensor.storage_offset + count) * item_size(tensor.dtype);
    end += (placement.length + (3 * kGuardBytes) - 1) / kGuardBytes * kGuardBytes;
  }
  if (bytes_.capacity() < end + kSpareBytes) bytes_.reserve(end + (2 * kSpareBytes));
  bytes_.resize(end);
  std::memset(bytes_.data(), static_cast<int>(call.filler), end);
  for (std::size_t i = 0, inputs = count_inputs(call); i < inputs; ++i) {
    const CallTensor& tensor = call.tensors[i];
    // One call comes under many layouts in turn, so its elements are often at hand.
    if (i == packed_.size()) packed_.emplace_back();
    auto& [packed_tensor, packed] = packed_[i];
    if (packed.empty() || !same_but_for_layout(packed_tensor, tensor) ||
        tensor.strides.contains(0) || packed_tensor.strides.contains(0)) {
      pack_elements(packed_tensor = tensor, packed);
    }
    if (packed.empty()) continue;
    if (tensor.dim_order.empty() && tensor.strides.empty()) {
      std::memcpy(first_element(i), packed.data(), packed.size());
      continue;
    }
    strided_copy(tensor.sizes, item_size(tensor.dtype), first_element(i), placements_[i].strides,
                 packed.data(), row_major_strides(tensor.sizes));
  }
  before_ = bytes_;
}

void CallMemory::check(Outcome& outcome) {
  // Each tensor that may be written is taken into `before_` as it now is.
  const auto accept_elements = [&](std::size_t i) {
    const CallTensor& tensor = call_->tensors[i];
    if (tensor.sizes.contains(0)) return;
    const Dims& strides = placements_[i].strides;
    strided_copy(tensor.sizes, item_size(tensor.dtype),
                 before_.data() + (first_element(i) - bytes_.data()), strides, first_element(i),
                 strides);
  };
  for (std::size_t i = 0; i < placements_.size(); ++i) {
    if (call_->tensors[i].written) accept_elements(i);
  }
  if (bytes_ == before_) return;
  const auto changed =
      static_cast<std::size_t>(std::ranges::mismatch(bytes_, before_).in1 - bytes_.begin());
  std::size_t nearest = 0;
  while (nearest + 1 < placements_.size() &&
         placements_[nearest + 1].start - kGuardBytes <= changed) {
    ++nearest;
  }
  const bool is_input = !placements_.empty() && !call_->tensors[nearest].written;
  if (is_input) accept_elements(nearest);
  (is_input && bytes_[changed] == before_[changed] ? outcome.changed_input
                                                   : outcome.wrote_outside) = nearest;
}

}  // namespace layoutcheck
