#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"
#include "reference/operators.h"

namespace layoutcheck {

/// A target's side of a call: one block of memory that holds all its tensors. Every byte that is no
/// input's element holds the call's filler, so a stray write shows.
class CallMemory {
 public:
  /// Lays out the call's tensors and fills its inputs. The call must outlive the other members'
  /// use.
  void prepare(const OperatorCall& call);

  std::span<std::byte> bytes() { return bytes_; }
  std::span<const reference::Placement> placements() const { return placements_; }
  /// The first element of the tensor at this position of the call.
  std::byte* first_element(std::size_t tensor);

  /// Sets `changed_input` or `wrote_outside` if the call changed a byte that was not its to write.
  void check(Outcome& outcome);

 private:
  const OperatorCall* call_ = nullptr;
  std::vector<reference::Placement> placements_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> before_;
  std::vector<std::pair<CallTensor, std::vector<std::byte>>> packed_;
};

/// The strides of a call's tensor: its own, or the dense ones of its dim order.
Dims strides_of(const CallTensor& tensor);

/// The elements of a tensor in host memory, in logical order.
CallResult read_result(const void* first, const Dims& sizes, const Dims& strides, ScalarType dtype);

}  // namespace layoutcheck
