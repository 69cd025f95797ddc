#include "fuzz/operators/layout_plan.h"

#include <algorithm>

#include "fuzz/operators/layouts.h"
#include "fuzz/operators/random_layouts.h"
#include "fuzz/operators/strides.h"

namespace layoutcheck {
namespace {

// Gives `tensor` the layout of another, unless that would lose some of what is written to it.
void take_layout(CallTensor& tensor, const CallTensor& other) {
  if (tensor.sizes != other.sizes || tensor.sizes.contains(0) ||
      layout_kind(other) == LayoutKind::RowMajor) {
    return;
  }
  const Dims strides = strides_of(other);
  if (tensor.written && may_overlap(other)) return;
  tensor.strides = strides;
  tensor.storage_offset = other.storage_offset;
}

}  // namespace

std::vector<OperatorCall> layout_plan(const OperatorCall& call, std::uint64_t seed,
                                      std::uint64_t random_count) {
  std::vector<OperatorCall> plan;
  const auto add = [&](const OperatorCall& laid_out) {
    if (!is_row_major(laid_out) && std::ranges::find(plan, laid_out) == plan.end()) {
      plan.push_back(laid_out);
    }
  };
  for (const bool together : {false, true}) {
    for (std::size_t chosen = 0; chosen < call.tensors.size(); ++chosen) {
      for (const CallTensor& layout : simple_layouts(call.tensors[chosen])) {
        OperatorCall laid_out = call;
        for (std::size_t i = 0; i < call.tensors.size(); ++i) {
          if (together || i == chosen) take_layout(laid_out.tensors[i], layout);
        }
        add(laid_out);
      }
    }
  }
  for (std::uint64_t index = 0; index < random_count; ++index) {
    Random random(seed, index);
    OperatorCall drawn = call;
    draw_layouts(random, drawn);
    OperatorCall laid_out = call;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      take_layout(laid_out.tensors[i], drawn.tensors[i]);
    }
    add(laid_out);
  }
  return plan;
}

}  // namespace layoutcheck
