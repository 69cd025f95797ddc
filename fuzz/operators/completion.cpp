#include "fuzz/operators/completion.h"

#include <algorithm>
#include <map>

#include "fuzz/operators/layouts.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using reference::Parameter;

// The results of the row-major call without `out`, but for the inputs that it changes.
std::optional<std::vector<CallResult>> results_of(const Operator& op, OperatorCall call,
                                                  Target& aten) {
  call.out.clear();
  renumber_tensors(call);
  call = control_of(op, std::move(call));
  Outcome outcome = aten.run_call(call);
  const auto changed = std::ranges::count(call.tensors, true, &CallTensor::written);
  if (outcome.verdict != Verdict::Accept || std::ssize(outcome.call_results) < changed) {
    return std::nullopt;
  }
  outcome.call_results.erase(outcome.call_results.begin(), outcome.call_results.begin() + changed);
  return std::move(outcome.call_results);
}

// The operator that `X_backward` is the gradient of, if it has one.
const Operator* forward_of(const Operator& op) {
  const std::size_t end = op.name().find("_backward");
  if (end == std::string::npos || op.schema.args.empty() ||
      !op.schema.args[0].name.starts_with("grad")) {
    return nullptr;
  }
  const Operator* const forward = find_operator(op.name().substr(0, end) + "_forward");
  return forward != nullptr ? forward : find_operator(op.name().substr(0, end));
}

// The forward call that has the backward call's arguments, where they have the same names.
std::optional<OperatorCall> forward_call(const Operator& forward, const Operator& op,
                                         const OperatorCall& backward) {
  OperatorCall call{
      .profile = backward.profile, .name = forward.name(), .tensors = backward.tensors};
  for (const Parameter& parameter : forward.schema.args) {
    const auto sizes = op.position_of("input_size");
    auto position = op.position_of(parameter.name);
    if (!position && call.args.empty()) {
      position = op.position_of(parameter.name == "self" ? "input" : "self");
    }
    if (position) {
      call.args.push_back(backward.args[*position]);
    } else if (call.args.empty() && sizes &&
               backward.args[*sizes].as<Argument::List>() != nullptr) {
      CallTensor input{.dtype = backward.tensors[0].dtype};
      for (const Argument& size : *backward.args[*sizes].as<Argument::List>()) {
        input.sizes.push_back(std::get<std::int64_t>(size.value));
      }
      if (std::ranges::any_of(input.sizes,
                              [](std::int64_t size) { return size < 0 || size > 1024; })) {
        return std::nullopt;
      }
      call.args.push_back(call.add(std::move(input)));
    } else if (parameter.default_value || parameter.is_optional) {
      call.args.push_back(parameter.default_value.value_or(Argument{}));
    } else {
      return std::nullopt;
    }
  }
  try {
    bind_arguments(call);
  } catch (const InputError&) {
    return std::nullopt;  // The same name has another type there.
  }
  return call;
}

// Returns false if ATen refuses the forward call.
bool fit_to_forward(const Operator& op, OperatorCall& call, Target& aten) {
  const Operator* const forward = forward_of(op);
  const auto probe = forward != nullptr && call.args[0].as<TensorId>() != nullptr
                         ? forward_call(*forward, op, call)
                         : std::nullopt;
  if (!probe) return true;
  const auto results = results_of(*forward, *probe, aten);
  if (!results || results->empty()) return false;
  change_sizes(call.tensors[0], results->front().sizes);
  call.tensors[0].dtype = results->front().dtype;
  // What the forward call saves for the backward one, by the position that it has in the results.
  static const std::map<std::string_view, std::size_t> kSaved{
      {"indices", 1}, {"mean", 1}, {"rstd", 2}, {"total_weight", 1}, {"is_target", 1}};
  for (const auto& [name, index] : kSaved) {
    const auto position = op.position_of(name);
    const auto* const id =
        position && index < results->size() ? call.args[*position].as<TensorId>() : nullptr;
    if (id == nullptr || forward->position_of(name)) continue;
    const CallResult& saved = (*results)[index];
    change_sizes(call[*id], saved.sizes);
    call[*id].dtype = saved.dtype;
    call[*id].elements = numbers_in(saved.data, saved.dtype);
  }
  return true;
}

}  // namespace

bool complete_call(const Operator& op, OperatorCall& call, Target& aten) {
  if (!op.schema.in_aten) return true;
  if (!fit_to_forward(op, call, aten)) return false;
  const auto results = results_of(op, call, aten);
  if (!results) return false;
  if (op.schema.out.empty()) return true;
  const bool is_one_list = op.schema.out.size() == 1 && op.schema.out[0].is_list;
  if (!is_one_list && (results->size() != op.schema.out.size() || op.schema.out[0].is_list)) {
    return false;
  }
  const std::size_t inputs = count_inputs(call);
  if (inputs + results->size() > kMaxCallTensors) return false;
  call.tensors.resize(inputs + results->size());
  Argument::List outputs;
  for (const CallResult& result : *results) {
    const std::size_t position = inputs + outputs.size();
    CallTensor& tensor = call.tensors[position];
    if (result.sizes.size() > kMaxRank) return false;
    change_sizes(tensor, result.sizes);
    tensor.dtype = result.dtype;
    tensor.written = true;
    tensor.seed = static_cast<std::int64_t>(position);
    outputs.push_back({static_cast<TensorId>(position)});
  }
  call.out = is_one_list ? Argument::List(1, Argument{outputs}) : outputs;
  return true;
}

}  // namespace layoutcheck
