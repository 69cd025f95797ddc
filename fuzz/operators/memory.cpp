#include "fuzz/operators/memory.h"

#include <algorithm>
#include <cstring>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/strided_copy.h"

namespace layoutcheck {
namespace {

// On each side of a buffer. It is also the alignment, which is that of the widest vector.
constexpr std::size_t kGuardBytes = 64;
// Untouched memory after the block. A long overrun ends there, and not in the heap, where it would
// fail some later call.
constexpr std::size_t kSpareBytes = std::size_t{32} << 20U;
// That a kernel may write to in a far tensor's buffer, besides those of its elements.
constexpr std::size_t kStrayPages = 1024;

// Memory holds the conjugate or the negative of each element of a tensor that has that bit.
void flip_signs(const CallTensor& tensor, std::span<std::byte> packed) {
  const auto width = static_cast<std::size_t>(item_size(number_type(tensor.dtype)));
  for (std::size_t number = 0; number < packed.size() / width; ++number) {
    if (tensor.is_negative != (tensor.is_conjugate && number % 2 == 1)) {
      packed[((number + 1) * width) - 1] ^= std::byte{0x80};
    }
  }
}

}  // namespace

std::byte* CallMemory::first_element(std::size_t tensor) const {
  const CallTensor& described = call_->tensors[tensor];
  return placements_[tensor].buffer.data() +
         (described.storage_offset * item_size(described.dtype));
}

void CallMemory::fill(const CallTensor& tensor, Slot& slot) {
  const auto is_special = [](const CallTensor& each) {
    return each.is_conjugate || each.is_negative || may_overlap(each);
  };
  if (slot.packed.empty() || !same_but_for_layout(slot.packed_tensor, tensor) ||
      is_special(tensor) || is_special(slot.packed_tensor)) {
    pack_elements(slot.packed_tensor = tensor, slot.packed);
    if (tensor.is_conjugate || tensor.is_negative) flip_signs(tensor, slot.packed);
  }
  if (slot.packed.empty()) return;
  if (tensor.dim_order.empty() && tensor.strides.empty()) {
    std::memcpy(&bytes_[slot.first], slot.packed.data(), slot.packed.size());
    return;
  }
  strided_copy(tensor.sizes, item_size(tensor.dtype), &bytes_[slot.first], slot.strides,
               slot.packed.data(), row_major_strides(tensor.sizes));
}

void CallMemory::move_apart(std::size_t tensor) {
  const CallTensor& described = call_->tensors[tensor];
  Slot& slot = slots_[tensor];
  reference::Placement& placement = placements_[tensor];
  const std::int64_t width = item_size(described.dtype);
  const std::size_t bytes =
      rough_span(described.sizes, placement.strides, described.storage_offset) * width;
  if (is_far(described)) {
    // A kernel that takes the tensor for a dense one still stays inside.
    const std::size_t count = rough_numel(described.sizes);
    slot.far_pages =
        std::make_unique<Pages>(Pages::Sparse{bytes + (count * width), count + kStrayPages});
    placement.buffer = slot.far_pages->room();
    return strided_copy(described.sizes, width, first_element(tensor), placement.strides,
                        &bytes_[slot.first], slot.strides);
  }
  if (!described.is_fenced || !has_fences_ || bytes == 0) return;
  if (!slot.fenced_pages || slot.fenced_pages->room().size() < kGuardBytes + bytes) {
    slot.fenced_pages = std::make_unique<Pages>(Pages::Fenced{kGuardBytes + bytes});
  }
  slot.fenced_pages->close_fence();  // A call that was refused may have left it open.
  slot.is_fenced = true;
  placement.buffer = slot.fenced_pages->room().last(bytes);
  std::memcpy(placement.buffer.data() - kGuardBytes, &bytes_[slot.start - kGuardBytes],
              kGuardBytes + bytes);
}

void CallMemory::move_back(std::size_t tensor, Outcome& outcome) {
  const CallTensor& described = call_->tensors[tensor];
  const Slot& slot = slots_[tensor];
  const reference::Placement& placement = placements_[tensor];
  if (slot.far_pages) {
    strided_copy(described.sizes, item_size(described.dtype), &bytes_[slot.first], slot.strides,
                 first_element(tensor), placement.strides);
  } else if (slot.is_fenced) {
    std::memcpy(&bytes_[slot.start - kGuardBytes], placement.buffer.data() - kGuardBytes,
                kGuardBytes + placement.buffer.size());
    if (slot.fenced_pages->close_fence()) outcome.read_outside = tensor;
  }
}

bool CallMemory::prepare(const OperatorCall& call, Outcome& outcome) try {
  call_ = &call;
  const std::size_t count = call.tensors.size();
  placements_.resize(count);
  if (slots_.size() < count) slots_.resize(count);
  for (Slot& slot : slots_) slot.far_pages.reset();
  std::size_t end = kGuardBytes;
  for (std::size_t i = 0; i < count; ++i) {
    const CallTensor& tensor = call.tensors[i];
    const bool is_packed = is_far(tensor);
    const std::int64_t offset = is_packed ? 0 : tensor.storage_offset;
    Slot& slot = slots_[i];
    placements_[i].strides = strides_of(tensor);
    slot.strides = is_packed ? row_major_strides(tensor.sizes) : placements_[i].strides;
    slot.start = end;
    slot.first = end + (offset * item_size(tensor.dtype));
    slot.is_fenced = false;
    // A kernel that takes a broadcast tensor for a dense one still stays inside.
    const std::int64_t span =
        std::max(rough_span(tensor.sizes, slot.strides, 0), rough_numel(tensor.sizes));
    slot.length = (offset + span) * item_size(tensor.dtype);
    end += (slot.length + (3 * kGuardBytes) - 1) / kGuardBytes * kGuardBytes;
  }
  if (bytes_.capacity() < end + kSpareBytes) {
    keep_freed_pages();
    bytes_.reserve(end + (2 * kSpareBytes));
  }
  bytes_.resize(end);
  std::memset(bytes_.data(), static_cast<int>(call.filler), end);

  for (std::size_t i = 0, inputs = count_inputs(call); i < count; ++i) {
    if (i < inputs) fill(call.tensors[i], slots_[i]);
    placements_[i].buffer = std::span(bytes_).subspan(slots_[i].start, slots_[i].length);
    move_apart(i);
  }
  before_ = bytes_;
  return true;
} catch (const std::bad_alloc&) {
  outcome = {.verdict = Verdict::Unsupported, .message = "there is no memory for its tensors"};
  return false;
}

void CallMemory::check(Outcome& outcome) {
  // Each tensor that may be written is taken into `before_` as it now is.
  const auto accept_elements = [&](std::size_t i) {
    const CallTensor& tensor = call_->tensors[i];
    if (tensor.sizes.contains(0)) return;
    const Slot& slot = slots_[i];
    strided_copy(tensor.sizes, item_size(tensor.dtype), &before_[slot.first], slot.strides,
                 &bytes_[slot.first], slot.strides);
  };
  const std::size_t count = placements_.size();
  for (std::size_t i = 0; i < count; ++i) {
    move_back(i, outcome);
    if (call_->tensors[i].written) accept_elements(i);
  }
  if (bytes_ == before_) return;

  const auto changed =
      static_cast<std::size_t>(std::ranges::mismatch(bytes_, before_).in1 - bytes_.begin());
  std::size_t nearest = 0;
  while (nearest + 1 < count && slots_[nearest + 1].start - kGuardBytes <= changed) ++nearest;
  const bool is_input = count > 0 && !call_->tensors[nearest].written;
  if (is_input) accept_elements(nearest);
  (is_input && bytes_[changed] == before_[changed] ? outcome.changed_input
                                                   : outcome.wrote_outside) = nearest;
}

}  // namespace layoutcheck
