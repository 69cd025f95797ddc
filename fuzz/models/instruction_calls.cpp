#include "fuzz/models/instruction_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/facts.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// With dynamic sizes, a method works out its other sizes by these operators.
std::optional<std::int64_t> size_arithmetic(std::string_view name, std::int64_t a, std::int64_t b) {
  if (name == "executorch_prim::add.Scalar") return wrapping_add(a, b);
  if (name == "executorch_prim::sub.Scalar") return wrapping_add(a, wrapping_multiply(b, -1));
  if (name == "executorch_prim::mul.Scalar") return wrapping_multiply(a, b);
  if (name == "executorch_prim::sym_max.Scalar") return std::max(a, b);
  if (name == "executorch_prim::sym_min.Scalar") return std::min(a, b);
  if (a < 0 || b <= 0) return std::nullopt;
  if (name == "executorch_prim::floordiv.Scalar") return a / b;
  if (name.starts_with("executorch_prim::mod.")) return a % b;
  return std::nullopt;
}

// How many places an index tensor may name.
std::int64_t index_bound(const Operator& op, const OperatorCall& call, std::size_t argument,
                         std::size_t entry) {
  const Dims& sizes = call.tensors[0].sizes;
  if (sizes.empty()) return 1;
  if (op.schema.args[argument].is_list) return sizes[std::min(entry, sizes.size() - 1)];
  if (op.has(Fact::Embeds)) return sizes[0];
  const auto position = op.position_of("dim");
  const auto* const dim = position ? call.args[*position].as<std::int64_t>() : nullptr;
  if (dim == nullptr) {
    return rough_numel(sizes) /
           std::max<std::int64_t>(rough_numel(IntList(std::span(sizes).first(
                                      std::min<std::size_t>(2, sizes.size() - 1)))),
                                  1);
  }
  return sizes[((*dim % std::ssize(sizes)) + std::ssize(sizes)) % std::ssize(sizes)];
}

// The defaults would divide by zero, index out of range, or take the root of a negative variance.
void choose_values(const Operator& op, OperatorCall& call) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const std::string& name = op.schema.args[i].name;
    const auto* const list = call.args[i].as<Argument::List>();
    const auto entries = list != nullptr ? std::span<const Argument>(*list)
                                         : std::span<const Argument>(&call.args[i], 1);
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
      const auto* const id = entries[entry].as<TensorId>();
      if (id == nullptr) continue;
      CallTensor& tensor = call[*id];
      if (tensor.dtype == ScalarType::Bool) {
        std::tie(tensor.min, tensor.max) = std::pair(0, 1);
      } else if (is_floating(tensor.dtype) || is_complex(tensor.dtype)) {
        if (matches_any(name, "*var *scale *scales")) tensor.min = 0.25;
      } else if (matches_any(name, "index indices")) {
        tensor.min = 0;
        tensor.max =
            static_cast<double>(std::max<std::int64_t>(index_bound(op, call, i, entry) - 1, 0));
      } else {
        std::tie(tensor.min, tensor.max) =
            std::pair(1, matches_any(name, "exponent *zero_point*") ? 4 : 100);
      }
    }
  }
}

// Follows a method's instructions, and knows each value as far as the file decides it.
class CallMaker {
 public:
  explicit CallMaker(const Program& method) : method_(method) {
    // A loop moves a value after the instructions that read it, so moves are gathered first.
    for (const Instruction& instruction : method.instructions) {
      if (instruction.kind == InstructionKind::Move) {
        moved_from_[instruction.args[1]].insert(instruction.args[0]);
      }
    }
  }

  void visit(std::size_t position, std::vector<InstructionCall>& calls) {
    const Instruction& instruction = method_.instructions[position];
    if (instruction.kind != InstructionKind::Kernel || instruction.args.empty()) return;
    // That one ends in an index, where others end in their result.
    if (!instruction.name.starts_with("executorch_prim::et_copy_index") &&
        compute_number(instruction)) {
      return;
    }
    for (choice_ = 0, choices_ = 1; choice_ < choices_; ++choice_) {
      bool is_row_major = true;
      for (const std::int64_t arg : instruction.args) {
        for (const ModelTensor* const tensor : method_.tensors_in(arg)) {
          is_row_major &= std::ranges::is_sorted(chosen(*tensor).dim_order);
        }
      }
      if (is_row_major) continue;
      auto call = make_call(instruction);
      calls.push_back({position, std::move(call), std::exchange(tensors_, {})});
    }
  }

 private:
  std::optional<std::int64_t> integer_at(std::int64_t value) const {
    if (const auto found = computed_.find(value); found != computed_.end()) return found->second;
    const auto* const integer = method_.values[value].content.as<std::int64_t>();
    return integer != nullptr ? std::optional(*integer) : std::nullopt;
  }

  // Returns whether the instruction only gives a number that no layout can change.
  bool compute_number(const Instruction& instruction) {
    const std::vector<std::int64_t>& args = instruction.args;
    const Argument& result = method_.values[args.back()].content;
    if (!result.is<std::int64_t>() && !result.is<double>() && !result.is<bool>()) return false;
    const ModelTensor* const tensor = method_.tensor_at(args[0]);
    const auto first = integer_at(args[0]);
    const auto second = args.size() == 3 ? integer_at(args[1]) : std::nullopt;
    std::optional<std::int64_t> number;
    if (tensor != nullptr && instruction.name == "aten::sym_numel") {
      number = rough_numel(tensor->sizes);
    } else if (tensor != nullptr && instruction.name == "aten::sym_size.int" && second &&
               *second >= 0 && *second < std::ssize(tensor->sizes)) {
      number = tensor->sizes[*second];
    } else if (first && second) {
      number = size_arithmetic(instruction.name, *first, *second);
    }
    computed_[args.back()] = number;
    return tensor == nullptr || instruction.name.starts_with("aten::sym_") ||
           rough_numel(tensor->sizes) == 1;
  }

  // A move replaces its destination whole, so a kernel sees the layout of the source.
  const ModelTensor& chosen(const ModelTensor& tensor) {
    constexpr std::size_t kMostSources = 16;
    std::vector<const ModelTensor*> sources{&tensor};
    for (std::size_t i = 0; i < sources.size() && sources.size() < kMostSources; ++i) {
      for (const std::int64_t value : moved_from_[sources[i]->index]) {
        const ModelTensor* const source = method_.tensor_at(value);
        if (source != nullptr && !std::ranges::contains(sources, source)) sources.push_back(source);
      }
    }
    // A value that is only ever moved into has no elements of its own.
    if (sources.size() > 1 && !std::ranges::contains(method_.inputs, tensor.index)) {
      sources.erase(sources.begin());
    }
    choices_ = std::max(choices_, sources.size());
    return *sources[std::min(choice_, sources.size() - 1)];
  }

  Argument argument_at(std::int64_t value, bool is_entry, OperatorCall& call) {
    if (value < 0) return {};
    if (const ModelTensor* const declared = method_.tensor_at(value)) {
      const ModelTensor& tensor = *tensors_.emplace_back(&chosen(*declared));
      return call.add(
          {.sizes = tensor.sizes,
           .dim_order = std::ranges::is_sorted(tensor.dim_order) ? Dims{} : tensor.dim_order,
           .dtype = tensor.dtype,
           .elements = tensor.elements,
           .seed = std::ssize(call.tensors)});
    }
    if (const auto& entries = method_.values[value].entries; entries && !is_entry) {
      Argument::List list;
      for (const std::int64_t entry : *entries) list.push_back(argument_at(entry, true, call));
      return {std::move(list)};
    }
    if (!computed_.contains(value) && moved_from_[value].empty()) {
      return method_.values[value].content;
    }
    if (const auto number = computed_[value]) return {*number};
    throw InputError("one of its arguments is known only at run time");
  }

  std::expected<OperatorCall, std::string> make_call(const Instruction& instruction) try {
    const Operator* const op = find_operator(instruction.name);
    if (op == nullptr) throw InputError("its schema is not known: declare it with --schemas");
    const std::size_t inputs = op->schema.args.size();
    if (instruction.args.size() < inputs + op->schema.out.size()) {
      throw InputError("it has fewer arguments than its schema, " + op->schema.text);
    }
    OperatorCall call{.name = instruction.name};
    for (std::size_t i = 0; i < inputs + op->schema.out.size(); ++i) {
      (i < inputs ? call.args : call.out).push_back(argument_at(instruction.args[i], false, call));
    }
    if (call.tensors.size() > kMaxCallTensors) {
      throw InputError("it has more than the limit of 64 tensors");
    }
    bind_to_schema(call);
    choose_values(*op, call);
    return call;
  } catch (const InputError& error) {
    return std::unexpected(error.what());
  }

  const Program& method_;
  std::map<std::int64_t, std::set<std::int64_t>> moved_from_;
  std::map<std::int64_t, std::optional<std::int64_t>> computed_;  // Unset if it cannot be known.
  std::vector<const ModelTensor*> tensors_;                       // Of the call in hand.
  std::size_t choice_ = 0;                                        // Among the sources of moves.
  std::size_t choices_ = 1;
};

}  // namespace

std::vector<InstructionCall> calls_to_check(const Program& method) {
  std::vector<InstructionCall> calls;
  CallMaker maker(method);
  for (std::size_t position = 0; position < method.instructions.size(); ++position) {
    maker.visit(position, calls);
  }
  return calls;
}

}  // namespace layoutcheck
