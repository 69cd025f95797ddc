#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "layoutcheck/model/program.h"

// What an XNNPACK delegate was compiled to. XNNPACK knows only row-major tensors, so the exporter
// writes a channels-last image as one with the sizes [N, H, W, C].

namespace layoutcheck {

struct XnnpackValue {
  Dims sizes{};
  const ModelTensor* input = nullptr;  ///< The program's tensor, if the delegate is given it.
  const ModelTensor* output = nullptr;
  bool is_constant = false;
  bool may_be_uniform = false;            ///< A constant whose elements were not seen to differ.
  std::span<const std::uint8_t> bytes{};  ///< A constant's, if they are in the file.
};

/// Operators are told apart only by how they use their operands' dims.
enum class XnnpackOp : std::uint8_t {
  Elementwise,
  Softmax,
  Transpose,
  Reshape,
  Linear,       ///< Sums over the last dim, as a convolution with a thin kernel does too.
  Convolution,  ///< Sums over the last three dims.
  MatMul,
  Resize,  ///< Changes the sizes of some dims: pooling, upsampling, `cat`, `pad` and `slice`.
};

struct XnnpackNode {
  XnnpackOp op = XnnpackOp::Elementwise;
  std::string_view name{};
  std::vector<std::size_t> inputs{};  ///< Positions in `values`. A layer's weights are left out.
  std::size_t output = 0;
  Dims order{};              ///< Of a transpose.
  bool is_inserted = false;  ///< The exporter added it, and the model has no such call.
};

struct XnnpackGraph {
  std::vector<XnnpackValue> values;
  std::vector<XnnpackNode> nodes;  ///< In the order in which they run.
};

}  // namespace layoutcheck
