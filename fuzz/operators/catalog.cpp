#include "fuzz/operators/catalog.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/call_shape.h"
#include "fuzz/operators/facts.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/strides.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

using reference::Parameter;
using reference::ParameterType;
using Catalog = std::map<std::string, Operator, std::less<>>;

Operator& add(Catalog& operators, const reference::OperatorSchema& schema) {
  const auto [place, is_new] = operators.try_emplace(schema.name, Operator{schema});
  if (is_new) apply_facts(place->second);
  return place->second;
}

Catalog& catalog() {
  static Catalog operators = [] {
    Catalog known;
    for (const reference::OperatorSchema& schema : reference::aten_schemas()) {
      add(known, schema);
    }
    for (const std::string& text : executorch_schemas()) {
      add(known, reference::parse_schema(text).value());
    }
    return known;
  }();
  return operators;
}

// Returns whether the value suits the type, after converting it if need be.
bool bind_value(const Parameter& parameter, Argument& argument, OperatorCall& call) {
  const auto* const integer = argument.as<std::int64_t>();
  if (const auto* const text = argument.as<std::string>();
      text != nullptr &&
      (parameter.type == ParameterType::Float || parameter.type == ParameterType::Scalar)) {
    if (const auto number = parse_not_finite(*text)) argument.value = *number;
  }
  switch (parameter.type) {
    case ParameterType::Tensor:
      if (const auto* const id = argument.as<TensorId>()) {
        call[*id].written = parameter.is_written;
        call[*id].optional = parameter.has_optional_entries;
      }
      return argument.as<TensorId>() != nullptr;
    case ParameterType::Int:
    case ParameterType::MemoryFormat:
    case ParameterType::Other: return integer != nullptr;
    case ParameterType::Float:
      if (integer != nullptr) argument.value = static_cast<double>(*integer);
      return argument.as<double>() != nullptr;
    case ParameterType::Bool: return argument.as<bool>() != nullptr;
    case ParameterType::Scalar:
      return integer != nullptr || argument.as<double>() != nullptr ||
             argument.as<bool>() != nullptr;
    case ParameterType::String: return argument.as<std::string>() != nullptr;
    case ParameterType::Dtype:
      if (integer != nullptr && *integer >= 0 && std::cmp_less(*integer, kCountOf<ScalarType>)) {
        argument.value = std::string(name_of(static_cast<ScalarType>(*integer)));
      }
      if (auto* const name = argument.as<std::string>()) *name = name_of(parse_dtype(*name));
      return argument.as<std::string>() != nullptr;
  }
  std::unreachable();
}

bool bind(const Parameter& parameter, Argument& argument, OperatorCall& call) {
  if (argument.is_null()) return parameter.is_optional;
  if (!parameter.is_list) return bind_value(parameter, argument, call);
  // As in PyTorch, one number stands for a list of fixed length.
  if (argument.as<std::int64_t>() != nullptr && parameter.fixed_length > 0) {
    argument = {Argument::List(parameter.fixed_length, argument)};
  }
  auto* const list = argument.as<Argument::List>();
  return list != nullptr && std::ranges::all_of(*list, [&](Argument& entry) {
           return entry.is_null() ? parameter.has_optional_entries
                                  : bind_value(parameter, entry, call);
         });
}

void bind_all(const std::vector<Parameter>& parameters, Argument::List& given, std::string_view key,
              const Operator& op, OperatorCall& call) {
  const auto refuse_call = [&](const std::string& cause) {
    throw InputError(fmt::format("{}. The schema is {}", cause, op.schema.text));
  };
  const std::size_t count = given.size();
  while (given.size() < parameters.size() && parameters[given.size()].default_value) {
    given.push_back(parameters[given.size()].default_value.value());
  }
  if (given.size() != parameters.size()) {
    refuse_call(fmt::format(R"("{}" has {} {}, and the operator takes {})", key, count,
                            count == 1 ? "entry" : "entries", parameters.size()));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!bind(parameters[i], given[i], call)) {
      refuse_call(fmt::format(R"({}[{}], which is "{}", is not of type {})", key, i,
                              parameters[i].name, parameters[i].type_text));
    }
  }
}

bool has_consistent_elements(const CallTensor& tensor) {
  std::vector<std::byte> given;
  std::vector<std::byte> held;
  pack_elements({.sizes = tensor.sizes, .dtype = tensor.dtype, .elements = tensor.elements}, given);
  pack_elements(tensor, held);
  return given == held;
}

void check_layouts(const OperatorCall& call) {
  constexpr std::int64_t kMostFarElements = 1 << 14;  // Each may take a page.
  std::int64_t elements = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    const std::int64_t count = rough_numel(tensor.sizes);
    if (is_far(tensor) && count > kMostFarElements) {
      throw InputError(
          fmt::format("{} spans more than 16,777,216 elements, and has more than the "
                      "limit of 16,384 for such a tensor",
                      tensor_name(call, i)));
    }
    const std::int64_t span = rough_span(tensor.sizes, strides_of(tensor), tensor.storage_offset);
    elements += std::min(is_far(tensor) ? count : std::max(span, count), kMaxCallElements + 1);
    if (has_windows(tensor) && !tensor.elements.empty() && !has_consistent_elements(tensor)) {
      throw InputError(fmt::format("the elements of {} give two values to one place in memory",
                                   tensor_name(call, i)));
    }
    if (tensor.written && !tensor.sizes.contains(0) && may_overlap(tensor)) {
      throw InputError(
          fmt::format("the elements of {} may overlap, so the call has no one right result",
                      tensor_name(call, i)));
    }
  }
  if (elements > kMaxCallElements) {
    throw InputError("the call's tensors pass the limit of 16,777,216 elements in all");
  }
}

// The parsers of schemas and hints recurse, so their input is bounded first.
void check_limits(std::string_view declaration) {
  constexpr std::size_t kLongestDeclaration = 8192;
  if (declaration.size() > kLongestDeclaration) {
    throw InputError(
        fmt::format("a schema is longer than the limit of {} bytes", kLongestDeclaration));
  }
  std::size_t depth = 0;
  for (const char letter : declaration) {
    if (std::string_view(")]}").contains(letter) && depth > 0) --depth;
    if (std::string_view("([{").contains(letter) && ++depth > kMaxNesting) {
      throw InputError(fmt::format("brackets nest deeper than the limit of {}", kMaxNesting));
    }
  }
}

}  // namespace

// No other code can say which calls are valid of an operator that ATen lacks.
bool Operator::trusts_arguments() const {
  return !hints.empty() && (!schema.in_aten || hints[0].starts_with(kAlwaysHinted));
}

std::uint64_t Operator::digest() const {
  Digester hash;
  for (const char letter : name()) hash.add(static_cast<unsigned char>(letter));
  return std::to_underlying(hash.digest());
}

Exposure Operator::exposure() const {
  if (has(Fact::IsInternal) || schema.is_generated) return Exposure::Private;
  return schema.out.empty() ? Exposure::Public : Exposure::PublicOut;
}

std::optional<std::size_t> Operator::position_of(std::string_view argument) const {
  const auto found = std::ranges::find(schema.args, argument, &Parameter::name);
  return found == schema.args.end() ? std::nullopt
                                    : std::optional<std::size_t>(found - schema.args.begin());
}

const Operator* find_operator(std::string_view name) {
  // Most callers ask for one operator many times in a row.
  thread_local const Operator* last = nullptr;
  if (last != nullptr && last->name() == name) return last;
  const auto found = catalog().find(name);
  return found == catalog().end() ? nullptr : last = &found->second;
}

const Operator& declare_operator(std::string_view declaration) {
  check_limits(declaration);
  const std::size_t end = std::min(declaration.find(';'), declaration.size());
  auto schema = reference::parse_schema(std::string(declaration.substr(0, end)));
  if (!schema) {
    throw InputError(fmt::format("{} is no schema: {}", quote(declaration), schema.error()));
  }
  if (const Operator* const known = find_operator(schema->name)) return *known;
  std::vector<std::string> hints;
  if (end < declaration.size()) {
    std::vector<std::string> names;
    for (const auto* const parameters : {&schema->args, &schema->out}) {
      std::ranges::transform(*parameters, std::back_inserter(names), &Parameter::name);
    }
    Random random(0, 0);
    CallShape(random, schema->name)
        .check_hint(hints.emplace_back(declaration.substr(end + 1)), names);
  }
  Operator& op = add(catalog(), *schema);
  op.is_users = true;
  op.hints = std::move(hints);
  return op;
}

std::vector<const Operator*> users_operators() {
  std::vector<const Operator*> operators;
  for (const auto& [name, op] : catalog()) {
    if (op.is_users) operators.push_back(&op);
  }
  return operators;
}

std::vector<const Operator*> aten_operators() {
  std::vector<const Operator*> operators;
  for (const auto& [name, op] : catalog()) {
    if (op.schema.in_aten) operators.push_back(&op);
  }
  return operators;
}

std::array<std::string_view, 4> spellings_of(std::string_view name) {
  const std::string_view bare = name.substr(name.rfind(':') + 1);
  return {name, bare, name.substr(0, name.find('.')), bare.substr(0, bare.find('.'))};
}

bool matches_glob(std::string_view name, const std::string& glob) {
  return std::ranges::any_of(spellings_of(name), [&](std::string_view spelling) {
    return fnmatch(glob.c_str(), std::string(spelling).c_str(), 0) == 0;
  });
}

void bind_to_schema(OperatorCall& call) {
  if (!call.schema.empty()) declare_operator(call.schema);
  if (call.name.ends_with(".default") && find_operator(call.name) == nullptr) {
    call.name.resize(call.name.rfind('.'));
  }
  const Operator* const op = find_operator(call.name);
  if (op == nullptr) {
    auto near = std::ranges::find_if(catalog(), [&](const auto& entry) {
      return entry.first == "aten::" + call.name || entry.first.starts_with(call.name + ".");
    });
    if (catalog().contains(call.name + ".Tensor")) near = catalog().find(call.name + ".Tensor");
    if (near == catalog().end()) {
      near = std::ranges::find_if(
          catalog(), [&](const auto& entry) { return is_near_miss(call.name, entry.first); });
    }
    throw InputError(fmt::format("there is no operator {}: {}", quote(call.name),
                                 near != catalog().end()
                                     ? fmt::format("did you mean {}?", quote(near->first))
                                     : R"(for one of your own, give its "schema")"));
  }
  call.schema = op->is_users ? op->schema.text : "";
  bind_all(op->schema.args, call.args, "args", *op, call);
  // ATen can say what an operator's outputs are.
  if (!call.out.empty() || !op->schema.in_aten) {
    bind_all(op->schema.out, call.out, "out", *op, call);
  }
}

void bind_arguments(OperatorCall& call) {
  bind_to_schema(call);
  check_layouts(call);
}

void match_dim_order_argument(const Operator& op, OperatorCall& call) {
  const auto position =
      op.schema.in_aten || call.out.empty() ? std::nullopt : op.position_of("dim_order");
  if (!position) return;
  const CallTensor& out = call.tensors.back();
  auto& order = call.args[*position].value.emplace<Argument::List>();
  for (const std::int64_t dim :
       out.dim_order.empty() ? Dims::iota(out.sizes.size()) : out.dim_order) {
    order.push_back({dim});
  }
}

OperatorCall control_of(const Operator& op, OperatorCall call) {
  for (CallTensor& tensor : call.tensors) {
    make_row_major(tensor);
    tensor.is_fenced = false;
  }
  call.threads = 1;
  match_dim_order_argument(op, call);
  return call;
}

std::string tensor_name(const OperatorCall& call, std::size_t tensor) {
  const Operator* const op = find_operator(call.name);
  const Argument wanted{static_cast<TensorId>(tensor)};
  for (std::size_t i = 0; op != nullptr && i < call.args.size() + call.out.size(); ++i) {
    const bool is_out = i >= call.args.size();
    const Argument& argument = is_out ? call.out[i - call.args.size()] : call.args[i];
    const std::string& name =
        is_out ? op->schema.out[i - call.args.size()].name : op->schema.args[i].name;
    if (argument == wanted) return name;
    if (const auto* const list = argument.as<Argument::List>()) {
      const auto entry = std::ranges::find(*list, wanted);
      if (entry != list->end()) return fmt::format("{}[{}]", name, entry - list->begin());
    }
  }
  return fmt::format("tensor {}", tensor);
}

}  // namespace layoutcheck
