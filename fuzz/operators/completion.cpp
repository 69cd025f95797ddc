#include "fuzz/operators/completion.h"

#include <algorithm>
#include <map>

#include "fuzz/compare/results.h"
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

// An upsampling takes both a scale and an output size, and does not check that they agree.
void fit_output_size_to_scales(const Operator& op, OperatorCall& call) {
  const auto list_named = [&](std::string_view name) {
    const auto position = op.position_of(name);
    return position ? call.args[*position].as<Argument::List>() : nullptr;
  };
  Argument::List* const output_size = list_named("output_size");
  const Argument::List* const input_size = list_named("input_size");
  if (output_size == nullptr || call.tensors.empty()) return;
  std::size_t dim = 0;
  for (const auto& [parameter, argument] : std::views::zip(op.schema.args, call.args)) {
    if (!parameter.name.starts_with("scales")) continue;
    const std::size_t rank =
        input_size != nullptr ? input_size->size() : call.tensors[0].sizes.size();
    const auto* const scale = argument.as<double>();
    if (scale != nullptr && dim < output_size->size() && dim + 2 < rank) {
      const std::int64_t size = input_size != nullptr
                                    ? std::get<std::int64_t>((*input_size)[dim + 2].value)
                                    : call.tensors[0].sizes[dim + 2];
      (*output_size)[dim] = {
          static_cast<std::int64_t>(std::clamp(static_cast<double>(size) * *scale, 0.0, 0x1p30))};
    }
    ++dim;
  }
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
  // A pooling window that lies wholly in the padding has no element for its index to name.
  if (op.has(Fact::PicksAmongTies) && has_empty_window(results->front())) return false;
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

std::optional<std::vector<CallResult>> complete_call(const Operator& op, OperatorCall& call,
                                                     Target& aten) {
  if (!op.schema.in_aten) return std::vector<CallResult>();
  fit_output_size_to_scales(op, call);
  if (!fit_to_forward(op, call, aten)) return std::nullopt;
  auto results = results_of(op, call, aten);
  if (!results) return std::nullopt;
  if (op.schema.out.empty()) return results;
  const bool is_one_list = op.schema.out.size() == 1 && op.schema.out[0].is_list;
  if (!is_one_list && (results->size() != op.schema.out.size() || op.schema.out[0].is_list)) {
    return std::nullopt;
  }
  // An optimizer's functional form also returns the new state, which its `out=` form writes in
  // place.
  const auto* const first = call.args.empty() ? nullptr : call.args[0].as<Argument::List>();
  if (is_one_list && first != nullptr &&
      std::ranges::any_of(op.schema.args, &Parameter::is_written)) {
    results->resize(std::min(results->size(), first->size()));
  }
  const std::size_t inputs = count_inputs(call);
  if (inputs + results->size() > kMaxCallTensors) return std::nullopt;
  call.tensors.resize(inputs + results->size());
  Argument::List outputs;
  for (const CallResult& result : *results) {
    const std::size_t position = inputs + outputs.size();
    CallTensor& tensor = call.tensors[position];
    if (result.sizes.size() > kMaxRank) return std::nullopt;
    change_sizes(tensor, result.sizes);
    tensor.dtype = result.dtype;
    tensor.written = true;
    tensor.seed = static_cast<std::int64_t>(position);
    outputs.push_back({static_cast<TensorId>(position)});
  }
  call.out = is_one_list ? Argument::List(1, Argument{outputs}) : outputs;
  return results;
}

}  // namespace layoutcheck
