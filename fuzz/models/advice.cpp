#include "fuzz/models/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/operators/catalog.h"

namespace layoutcheck {

ModelFix export_row_major() {
  return {fmt::format(
      "export row-major: call {} on each example input, and on the data of each parameter and "
      "buffer. The app then passes row-major inputs",
      kClone)};
}

ModelFix keep_off_delegate() {
  return {
      "keep the failing operator off the delegate, by leaving its config out of the partitioner's. "
      "With --source, that operator is found"};
}

std::string partitioner_without(const std::set<std::string>& configs) {
  return fmt::format(
      "from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS\n"
      "from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner\n"
      "configs = [c for c in ALL_PARTITIONER_CONFIGS if c.__name__ not in {{\"{}\"}}]\n"
      "partitioner = XnnpackPartitioner(configs=configs)",
      fmt::join(configs, "\", \""));
}

bool has_own_output_order(const OperatorCall& call) {
  const auto inputs = std::span(call.tensors).first(count_inputs(call));
  const bool all_row_major = std::ranges::all_of(inputs, &Dims::empty, &CallTensor::dim_order);
  const Operator& op = *find_operator(call.name);
  return !op.has(Fact::SetsDimOrder) &&
         std::ranges::any_of(
             std::span(call.tensors).subspan(inputs.size()), [&](const CallTensor& out) {
               return !out.dim_order.empty() && (all_row_major || op.has(Fact::HasOwnOutputOrder));
             });
}

std::vector<ModelFix> fixes_for_call(const InstructionCall& failing) {
  const OperatorCall& call = failing.call.value();
  std::vector<std::string> inputs;
  std::vector<std::string> weights;
  for (std::size_t i = 0, count = count_inputs(call); i < count; ++i) {
    if (call.tensors[i].dim_order.empty()) continue;
    (failing.tensors[i]->is_constant() ? weights : inputs).push_back(tensor_name(call, i));
  }
  std::vector<std::string> steps;
  if (!inputs.empty()) {
    steps.push_back(fmt::format("in the model, call {} on what this operator gets as {}", kClone,
                                fmt::join(inputs, " and ")));
  }
  if (!weights.empty()) {
    steps.push_back(fmt::format("store its {} row-major, with w.data = w.data{}",
                                fmt::join(weights, " and "), kClone));
  }
  // A copy between dim orders is what the advice would add.
  if (steps.empty() || find_operator(call.name)->has(Fact::SetsDimOrder)) {
    return {export_row_major()};
  }
  return {{fmt::format("{}", fmt::join(steps, ", and "))}, export_row_major()};
}

std::vector<ModelFix> fixes_for_view(const MisplacedView& misplaced) {
  if (misplaced.fault == ViewFault::SourceIsElsewhere) {
    return {{fmt::format(
        "in the model, call {} on the branch's result before the view, reshape or flatten",
        kClone)}};
  }
  const std::string clone =
      misplaced.source->is_constant()
          ? fmt::format("store the viewed weight row-major, with w.data = w.data{}", kClone)
          : fmt::format("in the model, call {} before the view, reshape or flatten", kClone);
  return {{clone}, export_row_major()};
}

std::vector<ModelFix> fixes_for_delegate(const DelegateFault& found) {
  if (found.fault == OrderFault::SoftmaxOverChannels) {
    // A clone does not help, since the delegate takes that in too.
    return {{"keep the softmax off the delegate", partitioner_without({"SoftmaxConfig"})}};
  }
  return {{fmt::format("in the model, call {} on {}", kClone,
                       found.fault == OrderFault::InputOrder
                           ? fmt::format("value {} before it is used", found.tensor->index)
                           : "the input of the operator that makes that output")},
          export_row_major()};
}

}  // namespace layoutcheck
