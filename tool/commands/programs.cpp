#include "tool/commands/programs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/pte_reader.h"

namespace layoutcheck {

PlacedCase case_of(const ModelMethod& method, const ModelTensor& tensor,
                   const std::filesystem::path& file) {
  std::string name = fmt::format("{}[{}]", method.name, tensor.index);
  const auto mark = [&](std::string_view role, const Dims& indices) {
    const auto* const found = std::ranges::find(indices, tensor.index);
    if (found != indices.end()) name += fmt::format(", {} {}", role, found - indices.begin());
  };
  mark("input", method.inputs);
  mark("output", method.outputs);
  const Case test{.sizes = tensor.sizes,
                  .dim_order = tensor.dim_order,
                  .dtype = tensor.dtype,
                  .dynamism = tensor.dynamism};
  return {{.test = test, .name = name, .has_profile = false}, {file.string(), 0, name}};
}

ModelTensor chosen_input(const std::filesystem::path& file, const Options& options) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("{}: {}", file.string(), cause));
  };
  const auto model = read_program(file);
  if (!model) throw refusal(model.error());
  const std::string wanted =
      options.method.value_or(model->size() == 1 ? model->front().name : "forward");
  const auto method = std::ranges::find(*model, wanted, &ModelMethod::name);
  if (method == model->end()) {
    const auto method_names =
        *model | std::views::transform([](const ModelMethod& other) { return quote(other.name); });
    throw refusal(fmt::format("there is no method {}: pass --method with one of {}", quote(wanted),
                              fmt::join(method_names, ", ")));
  }
  const std::size_t input = options.input.value_or(0);
  if (input >= method->inputs.size()) {
    throw refusal(fmt::format("there is no input {}: method {} takes {}, counted from 0", input,
                              quote(wanted), method->inputs.size()));
  }
  const auto tensor =
      std::ranges::find(method->tensors, method->inputs[input], &ModelTensor::index);
  if (tensor == method->tensors.end()) {
    throw refusal(fmt::format("input {} of method {} is not a tensor", input, quote(wanted)));
  }
  return *tensor;
}

}  // namespace layoutcheck
