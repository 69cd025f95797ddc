#pragma once

#include <string_view>
#include <vector>

#include "layoutcheck/model/xnnpack_graph.h"

// The exporter compiles a delegate for tensors that are row-major, or 4-D and channels-last. The
// runtime hands XNNPACK each input as it lies in memory, whatever its order. Running the graph
// alone shows neither fault below, since XNNPACK does just what the graph says.

namespace layoutcheck {

enum class OrderFault : std::uint8_t {
  /// A softmax is given an image that the delegate holds channels-last, and so runs over dim 1.
  SoftmaxOverChannels,
  /// An input has an order that the delegate was not compiled for.
  InputOrder,
  /// An output is written in another order than the program reads it in.
  OutputOrder,
};

struct DelegateFault {
  OrderFault fault;
  const ModelTensor* tensor = nullptr;  ///< The input or the output.
  std::string_view node{};              ///< The first operator that goes wrong, if one is known.
  Dims sizes{};                         ///< Of the softmax's image, as the model has them.
  /// If unset, the numbers may be right. The fault then only explains an error in the delegate.
  bool is_certain = true;
};

/// Follows each tensor's order through the graph. Every tensor of the program has a valid layout.
std::vector<DelegateFault> find_order_faults(const XnnpackGraph& graph);

}  // namespace layoutcheck
