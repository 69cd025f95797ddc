#include "layoutcheck/explain/xnnpack_formats.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {
namespace {

// The format that a transpose's result has, if the transpose only changes the format.
std::optional<XnnpackFormat> converts_to(const XnnpackNode& node) {
  if (node.order == channels_last_order(4)) return XnnpackFormat::ChannelsLast;
  if (node.order == Dims{0, 3, 1, 2}) return XnnpackFormat::RowMajor;
  return std::nullopt;
}

XnnpackFormat opposite_of(XnnpackFormat format) {
  return format == XnnpackFormat::RowMajor ? XnnpackFormat::ChannelsLast : XnnpackFormat::RowMajor;
}

auto images_in(const XnnpackGraph& graph, const XnnpackNode& node) {
  return node.inputs | std::views::filter([&graph](std::size_t input) {
           return graph.values[input].sizes.size() == 4 && !graph.values[input].is_constant;
         });
}

// Formats spread from the inputs and the exporter's own transposes.
std::vector<XnnpackFormat> spread_formats(const XnnpackGraph& graph) {
  std::vector formats(graph.values.size(), XnnpackFormat::Unknown);
  const auto merge = [&](std::size_t value, XnnpackFormat format) {
    if (format == XnnpackFormat::Unknown) return;
    XnnpackFormat& known = formats[value];
    known = known == XnnpackFormat::Unknown || known == format ? format : XnnpackFormat::Disputed;
  };
  for (std::size_t i = 0; i < formats.size(); ++i) {
    if (const ModelTensor* const input = graph.values[i].input) formats[i] = format_of(*input);
    if (graph.values[i].sizes.size() != 4) formats[i] = XnnpackFormat::RowMajor;
  }
  for (const XnnpackNode& node : graph.nodes) {
    if (graph.values[node.output].sizes.size() != 4) continue;
    if (node.op == XnnpackOp::Reshape) {
      merge(node.output, XnnpackFormat::RowMajor);
    } else if (const auto format = converts_to(node)) {
      if (node.is_inserted) merge(node.output, *format);
    } else {
      for (const std::size_t input : images_in(graph, node)) {
        merge(node.output, formats[input]);
      }
    }
  }
  return formats;
}

}  // namespace

// Unlike `layout_kind`, the exporter overlooks where the dims of size 1 are.
XnnpackFormat format_of(const ModelTensor& tensor) {
  if (tensor.sizes.size() != 4) return XnnpackFormat::RowMajor;
  const auto moves = std::views::filter([&](std::int64_t dim) { return tensor.sizes[dim] != 1; });
  Dims channels_last = channels_last_order(4);
  return !std::ranges::is_sorted(tensor.dim_order | moves) &&
                 std::ranges::equal(tensor.dim_order | moves, channels_last | moves)
             ? XnnpackFormat::ChannelsLast
             : XnnpackFormat::RowMajor;
}

Dims order_of(XnnpackFormat format, std::size_t rank) {
  return format == XnnpackFormat::ChannelsLast && rank == 4 ? channels_last_order(4)
                                                            : Dims::iota(rank);
}

// A transpose of the model's own may be a `permute` or a change of format, so what follows one
// takes its format from its readers.
std::vector<XnnpackFormat> infer_formats(const XnnpackGraph& graph) {
  std::vector<XnnpackFormat> formats = spread_formats(graph);
  const auto fill = [&](std::size_t value, XnnpackFormat format) {
    if (formats[value] == XnnpackFormat::Unknown) formats[value] = format;
  };
  for (const XnnpackNode& node : std::views::reverse(graph.nodes)) {
    if (const auto* const output = graph.values[node.output].output) {
      fill(node.output, format_of(*output));
    }
    const auto format = converts_to(node);
    if (format && !node.is_inserted) continue;
    for (const std::size_t input : images_in(graph, node)) {
      fill(input, node.op == XnnpackOp::Reshape ? XnnpackFormat::RowMajor
                  : format                      ? opposite_of(*format)
                                                : formats[node.output]);
    }
  }
  return formats;
}

}  // namespace layoutcheck
