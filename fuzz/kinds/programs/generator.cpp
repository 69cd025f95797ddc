#include "fuzz/kinds/programs/generator.h"

#include <algorithm>
#include <ranges>

#include "fuzz/compare/outputs.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/programs/graph.h"
#include "fuzz/kinds/programs/script.h"
#include "fuzz/kinds/programs/trace.h"
#include "fuzz/operators/arguments.h"
#include "fuzz/operators/facts.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/random_layouts.h"
#include "fuzz/operators/strides.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// What an operator does to a layout. The last is arithmetic with a number, which a compiler may
// fold away.
enum class Effect : std::uint8_t { ChangesLayout, NamesDims, Elementwise, Views, Writes, Folds };
using EffectWeights = std::array<std::size_t, 6>;

Effect effect_of(const Operator& op) {
  if (writes(op)) return Effect::Writes;
  if (op.schema.returns_view) return Effect::Views;
  if (op.has(Fact::ChangesLayout)) return Effect::ChangesLayout;
  const auto tensors = std::ranges::count(op.schema.args, reference::ParameterType::Tensor,
                                          &reference::Parameter::type);
  return tensors == 1 && (op.schema.is_pointwise || op.schema.args.size() == 1)
             ? Effect::Elementwise
             : Effect::NamesDims;
}

class ProgramDrawer {
 public:
  ProgramDrawer(Random& random, std::span<const Operator* const> operators, Backend backend,
                Target& aten)
      : random_(random), operators_(operators), is_compiled_(is_compiler(backend)), aten_(aten) {}

  // It has no nodes if none was valid.
  ProgramCase draw() {
    const std::size_t flavour = random_.below(10);
    if (flavour == 1 && !is_compiled_) program_.quantize = Quantization::Int8;
    program_.backward = is_compiled_ && (flavour == 1 || flavour == 2);
    has_writes_ = is_compiled_ && random_.percent(program_.backward ? 35 : 80);
    share_percent_ = has_writes_ && random_.percent(45) ? 70 : 0;
    dtype_ = flavour == 0 ? ScalarType::Half : ScalarType::Float;

    const auto count =
        static_cast<std::size_t>(random_.one_of({1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 8}));
    for (int attempt = 0; attempt < 40 && program_.nodes.size() < count; ++attempt) add_node();
    if (program_.nodes.empty()) return {};
    choose_outputs();
    prune(program_);
    if (!program_.quantize && random_.percent(is_compiled_ ? 30 : 20)) {
      for (int attempt = 0; attempt < 4 && program_.second_call.empty(); ++attempt) {
        add_second_call();
      }
    }
    program_.backward = program_.backward && !program_.outputs.empty() &&
                        !find_unsupported(program_, Backend::Inductor);
    // Pruning an input changes the elements of one that shared its memory.
    return adopt(program_) ? program_ : ProgramCase();
  }

 private:
  // Equal sizes and sizes of 1 are where a mixed-up dim gives no error.
  Dims draw_sizes() {
    const auto rank =
        static_cast<std::size_t>(has_writes_ ? random_.one_of({2, 2, 2, 3, 3, 4, 5})
                                             : random_.one_of({2, 3, 3, 4, 4, 4, 4, 4, 4, 5}));
    const std::int64_t common = random_.between(2, rank == 5 ? 3 : 4);
    const std::size_t percent = random_.one_of({0, 50, 100});
    Dims sizes;
    while (sizes.size() < rank) {
      sizes.push_back(random_.percent(percent) ? common : random_.one_of({1, 2, 2, 3, 3, 4, 5}));
    }
    if (random_.percent(8)) random_.entry(sizes) = random_.one_of({8, 9, 17, 33});
    return sizes;
  }

  void draw_layout(CallTensor& tensor, std::size_t percent) {
    make_row_major(tensor);
    if (!random_.percent(percent)) return;
    if (tensor.sizes.size() == 4 && random_.percent(is_compiled_ ? 25 : 60)) {
      tensor.dim_order = channels_last_order(4);
      return;
    }
    OperatorCall call{.profile = is_compiled_ ? Profile::PyTorch : Profile::Portable,
                      .tensors = {tensor}};
    draw_layouts(random_, call);
    // A write to an input with gaps takes a path of its own, so those get a second chance.
    if (has_writes_ && layout_kind(call) != LayoutKind::Gapped) {
      call.tensors = {tensor};
      draw_layouts(random_, call);
    }
    tensor = call.tensors[0];
  }

  // It becomes the same tensor as an earlier input, or another view of that one's memory.
  void share_memory(std::vector<ProgramInput>& inputs, std::size_t position) {
    ProgramInput& input = inputs[position];
    const std::size_t earlier = random_.below(position);
    const std::int64_t owner = inputs[earlier].shares.value_or(earlier);
    const CallTensor& other = inputs[earlier].tensor;
    const bool is_owner =
        std::ranges::contains(inputs, std::optional<std::int64_t>(position), &ProgramInput::shares);
    if (position == 0 || is_owner || other.dtype != input.tensor.dtype) return;
    input.shares = owner;
    if (other.sizes == input.tensor.sizes && random_.percent(30)) {
      input.tensor = other;
    } else {
      const std::int64_t end = rough_span(other.sizes, strides_of(other), other.storage_offset);
      input.tensor.storage_offset = random_.one_of({0, 0, 1, end / 2, end});
    }
  }

  std::int64_t add_drawn_input(ProgramCase& program, CallTensor tensor, InputRole role) {
    tensor.optional = tensor.written = false;
    tensor.seed = std::ssize(program.inputs);
    if (role == InputRole::Weight && tensor.min == -2) {
      std::tie(tensor.min, tensor.max) = std::pair(-1, 1);
    }
    draw_layout(tensor, is_compiled_ ? 55 : program.inputs.empty() ? 40 : 15);
    // To a compiler, a weight is one more argument.
    const std::int64_t added =
        add_input(program, {std::move(tensor), is_compiled_ ? InputRole::Argument : role});
    if (random_.percent(share_percent_) && is_floating(program.inputs[added].tensor.dtype)) {
      share_memory(program.inputs, added);
    }
    return added;
  }

  // A backend goes wrong where a layout that it chose meets an operator that names a dim.
  EffectWeights weights_after(std::int64_t value, std::size_t rank) const {
    const std::int64_t node = value - std::ssize(program_.inputs);
    const Effect last =
        node < 0 ? Effect::Elementwise : effect_of(operator_of(program_.nodes[node]));
    if (!has_writes_) {
      return last == Effect::ChangesLayout ? EffectWeights{1, 14, 2, 3, 0, 1}
                                           : EffectWeights{rank == 4 ? 8U : 2U, 9, 2, 3, 0, 1};
    }
    if (last == Effect::Views) return {0, 2, 1, 2, 9, 0};
    return value >= 0 && is_written(program_, value) ? EffectWeights{1, 4, 2, 4, 2, 5}
                                                     : EffectWeights{1, 3, 1, 8, 4, 1};
  }

  Effect draw_effect(const EffectWeights& weights) {
    std::vector<std::size_t> choices;
    for (std::size_t effect = 0; effect < weights.size(); ++effect) {
      choices.insert(choices.end(), weights[effect], effect);
    }
    return static_cast<Effect>(random_.pick(choices));
  }

  const Operator& draw_operator(Effect effect) {
    std::vector<const Operator*> fitting;
    std::ranges::copy_if(operators_, std::back_inserter(fitting), [&](const Operator* op) {
      return effect == Effect::Folds ? op->has(Fact::TakesNumber) && !writes(*op)
                                     : effect_of(*op) == effect;
    });
    // A delegate takes only what models have most of, and leaves the rest to the plain kernels.
    const auto is_rare = [](const Operator* op) { return !op->has(Fact::IsCommon); };
    if (!is_compiled_ && random_.percent(70) && !std::ranges::all_of(fitting, is_rare)) {
      std::erase_if(fitting, is_rare);
    }
    return *(fitting.empty() ? random_.pick(operators_) : random_.pick(fitting));
  }

  // Mostly the last value. After a write, often another name for the memory that it changed.
  std::int64_t draw_operand() {
    const std::int64_t last = program_.count_values() - 1;
    const bool follows_write = writes(operator_of(program_.nodes.back()));
    if (random_.percent(follows_write ? 25 : 75)) return last;
    const std::vector<std::int64_t> roots = roots_of(program_);
    std::vector<std::int64_t> values;
    for (std::int64_t value = 0; value <= last; ++value) {
      const bool is_constant =
          value < std::ssize(program_.inputs) && program_.inputs[value].role != InputRole::Argument;
      if (is_constant || !is_floating(trace_[value].dtype)) continue;
      values.insert(values.end(), follows_write && roots[value] == roots[last] ? 4 : 1, value);
    }
    return random_.pick(values);
  }

  InputRole draw_role(const OperatorCall& call, std::size_t tensor) {
    const std::string name = tensor_name(call, tensor);
    if (matches_any(name, "weight bias")) return InputRole::Weight;
    if (name.starts_with("running")) return InputRole::Buffer;
    if (!random_.percent(40)) return InputRole::Argument;
    return is_floating(call.tensors[tensor].dtype) && random_.percent(60) ? InputRole::Weight
                                                                          : InputRole::Buffer;
  }

  // The values of the program so far that could be this tensor of a call.
  std::vector<std::int64_t> values_like(const CallTensor& tensor) const {
    std::vector<std::int64_t> values;
    for (std::int64_t value = 0; value < std::ssize(trace_) && is_floating(tensor.dtype); ++value) {
      if (trace_[value].sizes == tensor.sizes && trace_[value].dtype == tensor.dtype) {
        values.push_back(value);
      }
    }
    return values;
  }

  // Gives each tensor of the call a value: `first`, an earlier value, or a new input.
  std::optional<ProgramCase> with_node(const OperatorCall& call, const CallTensor& like,
                                       std::optional<std::int64_t> first) {
    const Operator& op = *find_operator(call.name);
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      if (call.tensors[i].sizes == like.sizes && call.tensors[i].dtype == like.dtype) {
        places.push_back(i);
      }
    }
    if (places.empty()) return std::nullopt;
    const std::size_t place = random_.percent(75) ? places[0] : random_.pick(places);

    ProgramCase program = program_;
    const std::int64_t inputs = std::ssize(program.inputs);
    std::vector<std::int64_t> values;  // A negative one counts the new inputs, from -1.
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const InputRole role = i == place ? InputRole::Argument : draw_role(call, i);
      const std::vector<std::int64_t> known = values_like(call.tensors[i]);
      if (i == place && first) {
        values.push_back(*first);
      } else if (i != place && role == InputRole::Argument && !known.empty() &&
                 random_.percent(60)) {
        values.push_back(random_.pick(known));
      } else {
        values.push_back(inputs - 1 - add_drawn_input(program, call.tensors[i], role));
      }
    }
    const std::int64_t added = std::ssize(program.inputs) - inputs;
    ProgramNode node{call.name, call.args};
    for_each_tensor(node.args, [&](TensorId& id) {
      const std::int64_t value = values[std::to_underlying(id)];
      id = static_cast<TensorId>(value < 0 ? inputs - 1 - value
                                           : value + (value < inputs ? 0 : added));
    });
    if (op.schema.returns_several && op.schema.returns_view) node.result = random_.between(0, 1);
    program.nodes.push_back(std::move(node));
    return program;
  }

  void add_node() {
    std::optional<std::int64_t> first;
    CallTensor like{.sizes = draw_sizes(), .dtype = dtype_};
    if (!program_.nodes.empty()) {
      first = draw_operand();
      like = {.sizes = trace_[*first].sizes, .dtype = trace_[*first].dtype};
      // A second input, which may lie in the memory that was just written.
      if (share_percent_ > 0 && !shares_memory(program_) && random_.percent(50)) first.reset();
    }
    if (like.sizes.empty()) return;
    // An operator gets several tries, or those that seldom take random arguments would be rare.
    const Effect effect = draw_effect(weights_after(first.value_or(-1), like.sizes.size()));
    const Operator& op = draw_operator(effect);
    const bool has_number = op.has(Fact::TakesNumber) &&
                            (effect == Effect::Folds || random_.percent(writes(op) ? 40 : 0));
    for (int attempt = 0; attempt < 5; ++attempt) {
      OperatorCall call = draw_arguments_for(random_, op, like);
      if (has_number) {
        call.args[1] = {random_.one_of({0, 0, 0, 1, 1, 1, 2})};
        renumber_tensors(call);
      }
      const auto program = with_node(call, like, first);
      if (program && adopt(*program)) return;
    }
  }

  // The first dtype is the program's own. The others are what its bits may be viewed as.
  bool has_usual_dtypes(const ProgramTrace& trace) const {
    const std::array dtypes{dtype_, ScalarType::Float, ScalarType::Bool, ScalarType::Long};
    return std::ranges::all_of(trace, [&](const CallResult& value) {
      return std::ranges::contains(dtypes, value.dtype) ||
             (is_compiled_ && item_size(value.dtype) == item_size(dtype_));
    });
  }

  bool adopt(ProgramCase program) try {
    bind_arguments(program);
    auto trace = trace_program(program, aten_);
    if (!trace || !is_tame(program, *trace) || !has_usual_dtypes(*trace)) return false;
    trace->resize(program.count_values());
    // An error could not show in a result whose elements are all alike.
    const CallResult& last = trace->back();
    if (rough_numel(last.sizes) > 1 && is_uniform(last) &&
        !writes(operator_of(program.nodes.back()))) {
      return false;
    }
    program_ = std::move(program);
    trace_ = std::move(*trace);
    return true;
  } catch (const InputError&) {
    return false;  // It needs an argument of a type that cannot be drawn.
  }

  // Every node bears on an output, and now and then a value that is also read is one.
  void choose_outputs() {
    const std::int64_t inputs = std::ssize(program_.inputs);
    const std::vector<std::int64_t> roots = roots_of(program_);
    std::vector<bool> is_read(roots.size());
    for (std::int64_t value = program_.count_values(); value-- > inputs;) {
      const ProgramNode& node = program_.nodes[value - inputs];
      const bool is_write = writes(operator_of(node));
      const std::int64_t shown = is_write && random_.percent(70) ? roots[value] : value;
      const bool is_seen =
          is_read[value] || (is_write && (roots[value] < inputs || is_read[roots[value]]));
      if ((!is_seen || random_.percent(15)) && !std::ranges::contains(program_.outputs, shown)) {
        program_.outputs.insert(program_.outputs.begin(), shown);
      }
      for (const std::int64_t operand : operands_of(node)) is_read[operand] = true;
    }
  }

  // An exported program takes nothing larger than its example, and takes 1 for a fixed size.
  void change_one_size(std::vector<ProgramInput>& inputs) {
    const Dims first = inputs[0].tensor.sizes;
    if (first.empty()) return;
    const std::size_t from_back = 1 + random_.below(first.size());
    const std::int64_t old = first[first.size() - from_back];
    const std::int64_t size = is_compiled_ && random_.percent(50) ? old + 1 : old - 1;
    for (ProgramInput& input : inputs) {
      Dims sizes = input.tensor.sizes;
      if (input.role != InputRole::Argument || size < 2 || sizes.size() < from_back ||
          sizes[sizes.size() - from_back] != old) {
        continue;
      }
      sizes[sizes.size() - from_back] = size;
      change_sizes(input.tensor, sizes);
    }
  }

  void add_second_call() {
    ProgramCase program = program_;
    std::vector<ProgramInput> inputs = program.inputs;
    const std::size_t chosen = random_.below(inputs.size());
    const std::size_t change = is_compiled_ ? random_.below(has_writes_ ? 6 : 3) : 0;
    if (change == 0) {
      change_one_size(inputs);
    } else if (change == 1) {
      draw_layout(inputs[chosen].tensor, 80);
    } else if (change == 2) {
      inputs[chosen].tensor.storage_offset += random_.between(1, 3);
    } else if (inputs[chosen].shares && random_.percent(60)) {
      inputs[chosen].shares.reset();
    } else {
      share_memory(inputs, chosen);
    }
    if (inputs == program.inputs) return;
    program.second_call = std::move(inputs);
    if (is_compiled_ && random_.percent(40)) std::swap(program.inputs, program.second_call);
    adopt(std::move(program));
  }

  Random& random_;
  std::span<const Operator* const> operators_;
  bool is_compiled_;
  Target& aten_;
  bool has_writes_ = false;
  std::size_t share_percent_ = 0;
  ScalarType dtype_ = ScalarType::Float;
  ProgramCase program_;
  ProgramTrace trace_;  // Of the first call.
};

}  // namespace

std::vector<const Operator*> usual_program_operators() {
  std::vector<const Operator*> operators = aten_operators();
  std::erase_if(operators, [](const Operator* op) {
    return !op->has(Fact::InPrograms) || find_unfitness(*op);
  });
  return operators;
}

ProgramCase ProgramGenerator::make(std::uint64_t index) const {
  Random random(seed_, index);
  for (int attempt = 0; attempt < 50; ++attempt) {
    ProgramCase program = ProgramDrawer(random, operators_, backend_, *aten_).draw();
    if (!program.nodes.empty()) return program;
  }
  throw CannotRun("no random program of these operators was valid");
}

}  // namespace layoutcheck
