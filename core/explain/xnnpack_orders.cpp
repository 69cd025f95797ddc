#include "layoutcheck/explain/xnnpack_orders.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "layoutcheck/explain/xnnpack_formats.h"
#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {
namespace {

Dims inverse_of(const Dims& order) {
  Dims inverse = order;
  for (std::int64_t place = 0; place < std::ssize(order); ++place) inverse[order[place]] = place;
  return inverse;
}

Dims pick(const Dims& from, const Dims& places) {
  Dims picked;
  for (const std::int64_t place : places) picked.push_back(from[place]);
  return picked;
}

// Two orders give the same memory if they agree on these dims.
Dims without_size1(const Dims& order, const Dims& sizes) {
  Dims kept;
  for (const std::int64_t dim : order) {
    if (sizes[dim] != 1) kept.push_back(dim);
  }
  return kept;
}

// Where a value's dims really are, as against where the graph has them.
struct Placement {
  Dims order;                          // The graph's dims, outermost first.
  const ModelTensor* cause = nullptr;  // The input that has moved them.

  bool is_moved() const { return !std::ranges::is_sorted(order); }
  bool keeps(std::int64_t dim) const { return order[dim] == dim; }
};

class Tracker {
 public:
  explicit Tracker(const XnnpackGraph& graph)
      : graph_(graph), formats_(infer_formats(graph)), placements_(graph.values.size()) {}

  std::vector<DelegateFault> run() && {
    for (std::size_t i = 0; i < graph_.values.size(); ++i) start(i);
    for (const XnnpackNode& node : graph_.nodes) follow(node);
    for (std::size_t i = 0; i < graph_.values.size(); ++i) check_output(i);
    return std::move(faults_);
  }

 private:
  const Dims& sizes_of(std::size_t value) const { return graph_.values[value].sizes; }
  const Placement& placement_of(std::size_t value) const { return placements_[value].value(); }

  // Dims of size 1 can trade places freely, so each goes back to its own if it can.
  void place(std::size_t value, Placement placement) {
    const Dims& sizes = sizes_of(value);
    if (placement.order.size() != sizes.size()) return;
    for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
      if (sizes[dim] == 1 && sizes[placement.order[dim]] == 1) {
        std::swap(placement.order[dim], *std::ranges::find(placement.order, dim));
      }
    }
    placements_[value] = std::move(placement);
  }

  void add(DelegateFault fault) {
    const auto same = std::ranges::find_if(faults_, [&](const DelegateFault& other) {
      return other.fault == fault.fault && other.tensor == fault.tensor;
    });
    if (same == faults_.end()) {
      faults_.push_back(std::move(fault));
    } else if (!same->is_certain && fault.is_certain) {
      *same = std::move(fault);
    }
  }

  void start(std::size_t value) {
    const XnnpackValue& held = graph_.values[value];
    if (held.is_constant) place(value, {Dims::iota(held.sizes.size())});
    if (held.input == nullptr) return;
    const Dims compiled_for = order_of(format_of(*held.input), held.input->sizes.size());
    // A scalar has the sizes [1].
    place(value, {held.input->sizes.empty() ? Dims{0}
                                            : pick(inverse_of(compiled_for), held.input->dim_order),
                  held.input});
    if (placements_[value] && placement_of(value).is_moved()) {
      add({.fault = OrderFault::InputOrder, .tensor = held.input, .is_certain = false});
    }
  }

  // The order in which broadcasting leaves the result, unless it pairs dims that do not belong
  // together. Dims are counted from the last.
  std::optional<Dims> broadcast_order(const XnnpackNode& node) const {
    const std::int64_t rank = std::ssize(sizes_of(node.output));
    Dims order = Dims::iota(rank);
    std::ranges::fill(order, -1);
    for (const std::size_t input : node.inputs) {
      const Dims& own = placement_of(input).order;
      const std::int64_t skipped = rank - std::ssize(own);
      for (std::int64_t place = 0; place < std::ssize(own); ++place) {
        const std::int64_t dim = own[place] + skipped;
        std::int64_t& taken = order[place + skipped];
        if (sizes_of(input)[own[place]] == 1 || taken == dim) continue;
        if (taken >= 0 || order.contains(dim)) return std::nullopt;
        taken = dim;
      }
    }
    for (std::int64_t dim = 0; dim < rank; ++dim) {
      if (!order.contains(dim)) *std::ranges::find(order, -1) = dim;
    }
    return order;
  }

  // Whether the node works along dims, and an operand has others in their places.
  bool meets_wrong_dims(const XnnpackNode& node, std::size_t input) const {
    const Placement& placement = placement_of(input);
    const Dims& sizes = sizes_of(input);
    const std::int64_t rank = std::ssize(sizes);
    const auto keeps_last = [&](std::int64_t count) {
      return std::ranges::all_of(std::views::iota(std::max<std::int64_t>(rank - count, 0), rank),
                                 [&](std::int64_t dim) { return placement.keeps(dim); });
    };
    const auto is_resized = [&](std::int64_t dim) {
      return sizes[dim] != sizes_of(node.output)[dim];
    };
    switch (node.op) {
      case XnnpackOp::Elementwise:
      case XnnpackOp::Transpose: return false;
      case XnnpackOp::Softmax:
      case XnnpackOp::Linear: return !keeps_last(1);
      case XnnpackOp::MatMul: return !keeps_last(2);
      case XnnpackOp::Convolution: return !keeps_last(3);
      case XnnpackOp::Reshape:
        return !std::ranges::is_sorted(without_size1(placement.order, sizes));
      case XnnpackOp::Resize:
        return std::ranges::any_of(Dims::iota(rank), [&](std::int64_t dim) {
          const std::int64_t other = placement.order[dim];
          return sizes[dim] != 1 && sizes[other] != 1 && is_resized(dim) != is_resized(other);
        });
    }
    return false;
  }

  // The innermost dim in memory is the one that XNNPACK takes a softmax over.
  bool check_softmax(const XnnpackNode& node) {
    const std::size_t image = node.inputs.front();
    const Dims& sizes = sizes_of(image);
    if (formats_[image] != XnnpackFormat::ChannelsLast || sizes.size() != 4) return false;
    const std::int64_t innermost = placements_[image] ? placement_of(image).order[3] : 3;
    if (innermost != 2 && (sizes[innermost] != 1 || sizes[2] != 1)) {
      add({.fault = OrderFault::SoftmaxOverChannels,
           .node = node.name,
           .sizes = pick(sizes, inverse_of(channels_last_order(4)))});
    }
    return true;
  }

  // A result is left with no placement once it is wrong, or once its order cannot be told.
  void follow(const XnnpackNode& node) {
    const std::size_t rank = sizes_of(node.output).size();
    const bool is_checked = node.op == XnnpackOp::Softmax && check_softmax(node);
    const auto is_followed = [&](std::size_t input) {
      const std::size_t own = sizes_of(input).size();
      return placements_[input] && (own == rank || node.op == XnnpackOp::Reshape ||
                                    (node.op == XnnpackOp::Elementwise && own < rank));
    };
    if (!std::ranges::all_of(node.inputs, is_followed)) return;
    const auto moved = std::ranges::find_if(
        node.inputs, [&](std::size_t input) { return placement_of(input).is_moved(); });
    if (moved == node.inputs.end()) return place(node.output, {Dims::iota(rank)});

    const Placement operand = placement_of(*moved);
    const auto is_misread = [&](std::size_t input) { return meets_wrong_dims(node, input); };
    const auto may_be_uniform = [&](std::size_t input) {
      return graph_.values[input].may_be_uniform;
    };
    const auto paired = node.op == XnnpackOp::Elementwise ? broadcast_order(node) : operand.order;
    if (!paired || (!is_checked && std::ranges::any_of(node.inputs, is_misread))) {
      add({.fault = OrderFault::InputOrder,
           .tensor = operand.cause,
           .node = node.name,
           .is_certain = std::ranges::none_of(node.inputs, may_be_uniform)});
    } else if (node.op == XnnpackOp::Transpose) {
      place(node.output, {pick(inverse_of(node.order), pick(*paired, node.order)), operand.cause});
    } else if (node.op == XnnpackOp::Reshape) {
      place(node.output, {Dims::iota(rank)});
    } else if (node.op == XnnpackOp::Elementwise || node.inputs.size() == 1) {
      place(node.output, {*paired, operand.cause});
    }
  }

  void check_output(std::size_t value) {
    const ModelTensor* const output = graph_.values[value].output;
    const XnnpackFormat format = formats_[value];
    if (output == nullptr || !placements_[value] || format == XnnpackFormat::Disputed ||
        output->sizes.size() != sizes_of(value).size()) {
      return;
    }
    const Placement& placement = placement_of(value);
    const Dims written = pick(order_of(format, output->sizes.size()), placement.order);
    const bool is_misplaced =
        without_size1(written, output->sizes) != without_size1(output->dim_order, output->sizes);
    // The runtime also takes the output's sizes from the delegate, by the output's dim order.
    if (!is_misplaced && pick(output->sizes, written) == pick(output->sizes, output->dim_order)) {
      return;
    }
    add({.fault = placement.is_moved() ? OrderFault::InputOrder : OrderFault::OutputOrder,
         .tensor = placement.is_moved() ? placement.cause : output,
         .is_certain = is_misplaced});
  }

  const XnnpackGraph& graph_;
  std::vector<XnnpackFormat> formats_;
  std::vector<std::optional<Placement>> placements_;
  std::vector<DelegateFault> faults_;
};

}  // namespace

std::vector<DelegateFault> find_order_faults(const XnnpackGraph& graph) {
  return Tracker(graph).run();
}

}  // namespace layoutcheck
