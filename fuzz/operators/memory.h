#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "fuzz/operators/pages.h"
#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"
#include "reference/operators.h"

namespace layoutcheck {

/// A target's side of a call: one block of memory that holds all its tensors. Every byte that is no
/// input's element holds the call's filler, so a stray write shows. For the call itself, a far or a
/// fenced tensor is copied to pages of its own.
class CallMemory {
 public:
  /// Memory that is copied to a device can have no fences.
  explicit CallMemory(bool has_fences = true) : has_fences_(has_fences) {}

  /// Lays out the call's tensors and fills its inputs. The call must outlive the other members'
  /// use. If the process may not map so much, it declines the call in `outcome`, and returns false.
  bool prepare(const OperatorCall& call, Outcome& outcome);

  std::span<std::byte> bytes() { return bytes_; }
  std::span<const reference::Placement> placements() const { return placements_; }
  /// The first element of the tensor at this position of the call.
  std::byte* first_element(std::size_t tensor) const;

  /// Sets `changed_input` or `wrote_outside` if the call changed a byte that was not its to write,
  /// and `read_outside` if it touched a fence.
  void check(Outcome& outcome);

 private:
  // What is kept for one position among a call's tensors.
  struct Slot {
    std::size_t start = 0;  // In the block, of its buffer.
    std::size_t length = 0;
    std::size_t first = 0;  // In the block, of its first element.
    Dims strides;           // In the block.
    std::unique_ptr<Pages> far_pages;
    std::unique_ptr<Pages> fenced_pages;
    bool is_fenced = false;
    // One call comes under many layouts in turn, so its elements are often at hand.
    CallTensor packed_tensor;
    std::vector<std::byte> packed;
  };

  void fill(const CallTensor& tensor, Slot& slot);
  void move_apart(std::size_t tensor);
  void move_back(std::size_t tensor, Outcome& outcome);

  bool has_fences_;
  const OperatorCall* call_ = nullptr;
  std::vector<reference::Placement> placements_;
  std::vector<Slot> slots_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> before_;
};

}  // namespace layoutcheck
