// layoutcheck._native: the fuzzer's layouts, shrinker, comparison, fill and digest.
// _native.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "fuzz/compare/numbers.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/tensor_shrinker.h"
#include "fuzz/operators/layout_plan.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/strides.h"
#include "fuzz/targets/elements.h"

namespace layoutcheck {
namespace {

namespace nb = nanobind;
using Integers = std::vector<std::int64_t>;
using Layouts = std::vector<CallTensor>;

Integers integers_of(const Dims& values) { return {values.begin(), values.end()}; }

// The tensors after the first `inputs` have sizes that follow from the others'.
OperatorCall call_of(const Layouts& layouts, std::size_t inputs) {
  OperatorCall call{.profile = Profile::PyTorch};
  for (const CallTensor& layout : layouts) {
    (call.args.size() < inputs ? call.args : call.out).push_back(call.add(layout));
  }
  return call;
}

std::optional<ScalarType> find_value_type(std::string_view name) {
  const auto dtype = from_name<ScalarType>(name);
  return dtype && has_values(*dtype) ? dtype : std::nullopt;
}

void bind_layout(nb::module_& module) {
  const auto construct = [](CallTensor* layout, const Integers& sizes, const Integers& strides,
                            std::int64_t offset, bool is_written) {
    const auto is_negative = [](std::int64_t value) { return value < 0; };
    if ((!strides.empty() && strides.size() != sizes.size()) || offset < 0 ||
        std::ranges::any_of(sizes, is_negative) || std::ranges::any_of(strides, is_negative)) {
      throw nb::value_error("a layout needs one stride for each size, and no negative number");
    }
    new (layout) CallTensor{
        .sizes = sizes, .strides = strides, .storage_offset = offset, .written = is_written};
  };
  nb::class_<CallTensor>(module, "Layout")
      .def("__init__", construct, nb::arg("sizes"), nb::arg("strides") = Integers(),
           nb::arg("offset") = 0, nb::arg("is_written") = false)
      .def_prop_ro("sizes", [](const CallTensor& layout) { return integers_of(layout.sizes); })
      .def_prop_ro("strides",
                   [](const CallTensor& layout) { return integers_of(strides_of(layout)); })
      .def_ro("offset", &CallTensor::storage_offset)
      .def_prop_ro("kind", [](const CallTensor& layout) { return name_of(layout_kind(layout)); })
      .def("resized", [](CallTensor layout, const Integers& sizes) {
        change_sizes(layout, sizes);
        return layout;
      });
}

Packed packed_in(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

void bind_comparison(nb::module_& module) {
  nb::enum_<Distance>(module, "Distance", nb::is_arithmetic())
      .value("CLOSE", Distance::Close)
      .value("SUSPECT", Distance::Suspect)
      .value("ROUNDING", Distance::Rounding)
      .value("SENSITIVE", Distance::Sensitive)
      .value("FAR", Distance::Far);
  nb::class_<Deviation>(module, "Deviation")
      .def_ro("distance", &Deviation::distance)
      .def_ro("number", &Deviation::number)
      .def_ro("allowed", &Deviation::allowed);
  module.def(
      "compare",
      [](std::string_view dtype, const nb::bytes& actual, const nb::bytes& expected,
         const std::vector<nb::bytes>& nudged, double epsilon, double input_scale,
         std::optional<std::pair<double, double>> given) {
        Tolerance tolerance{.epsilon = epsilon, .input_scale = input_scale};
        if (given) tolerance.given = {given->first, given->second};
        std::vector<Packed> moved(nudged.size());
        std::ranges::transform(nudged, moved.begin(), packed_in);
        return compare_numbers(from_name<ScalarType>(dtype).value(), packed_in(actual),
                               packed_in(expected), tolerance, moved);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("nudge_for", nudge_for);
  module.def("is_narrow", is_narrow);
}

void bind_functions(nb::module_& module) {
  module.def("plan", [](const Layouts& layouts, std::uint64_t seed, std::uint64_t random_count) {
    std::vector<Layouts> plan;
    for (OperatorCall& call : layout_plan(call_of(layouts, layouts.size()), seed, random_count)) {
      plan.push_back(std::move(call.tensors));
    }
    return plan;
  });
  module.def("shrink", [](const Layouts& layouts, std::size_t inputs, bool may_lower_sizes,
                          const std::function<bool(Layouts)>& still_fails) {
    TensorShrinker shrinker(
        call_of(layouts, inputs),
        Judge<OperatorCall>{[&](const OperatorCall& call) { return still_fails(call.tensors); }});
    shrinker.may_lower_sizes = may_lower_sizes;
    shrinker.run();
  });
  module.def("span", [](const Integers& sizes, const Integers& strides, std::int64_t offset) {
    return rough_span(sizes, strides, offset);
  });
  module.def("item_size", [](std::string_view dtype) {
    const auto type = find_value_type(dtype);
    return type ? std::optional(item_size(*type)) : std::nullopt;
  });
  module.def("fill", [](std::string_view dtype, std::size_t nbytes) {
    std::vector<char> bytes(nbytes);
    fill_by_position(bytes.data(), std::ssize(bytes), find_value_type(dtype).value());
    return nb::bytearray(bytes.data(), bytes.size());
  });
  module.def("digest", [](std::string_view dtype, const nb::bytes& packed) {
    const ScalarType type = find_value_type(dtype).value();
    const Dims count{static_cast<std::int64_t>(packed.size()) / item_size(type)};
    return std::to_underlying(digest_of({packed.data(), count, Dims{1}, type}));
  });
}

}  // namespace
}  // namespace layoutcheck

NB_MODULE(_native, module) {
  layoutcheck::bind_layout(module);
  layoutcheck::bind_comparison(module);
  layoutcheck::bind_functions(module);
}
