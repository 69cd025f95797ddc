#pragma once

#include <cstdint>
#include <vector>

#include "layoutcheck/model/xnnpack_graph.h"

namespace layoutcheck {

/// How the exporter took a value to be held. `Disputed` is for operands that it held in two ways.
enum class XnnpackFormat : std::uint8_t { Unknown, RowMajor, ChannelsLast, Disputed };

/// As the exporter decides it. An image that is both counts as row-major.
XnnpackFormat format_of(const ModelTensor& tensor);

Dims order_of(XnnpackFormat format, std::size_t rank);

/// By value. The graph does not record them.
std::vector<XnnpackFormat> infer_formats(const XnnpackGraph& graph);

}  // namespace layoutcheck
